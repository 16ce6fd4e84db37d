/** What an agent that has never heard of Belay needs to know. It is also a section for AGENTS.md. */
export const PRIMER = `## Belay

The \`belay\` command finds skills, runs this project's installed programs, and defines, builds and deploys its services.

- Use it from the shell. Without one, use its MCP server, \`belay mcp serve\`.
- Before a task that is new to you, run \`belay skills search "THE TASK"\`, then \`belay skills load ID\`.
- Never guess a name or a flag. \`belay context view\` gives the service and its environments, \`belay run\` lists the installed programs, \`belay COMMAND --help\` has the flags, and \`belay docs --list\` has the manual.
- Add \`--json\`, and run one command at a time, with no pipe and no \`2>&1\`. Stdout is then one small object, and stderr is progress. If the result has \`next\`, that is the command to run next.
- Define, build and deploy wait for their result. After \`--async\` or a timeout, run \`belay operations wait NAME\`; never poll with \`sleep\`. Read a failure's message and logs before you try again.
- Exit 3 means that a person must decide, and that nothing ran. Tell them what would change, and run the error's \`retry\` only once they agree. Never add \`--approve\`, \`--yes\`, \`--trust\` or \`--confirm-production\` yourself: no session mode is consent. Preview a deploy with \`--plan-only\` first.
- Exit 4 means that they must run \`belay login\`. Signing in and choosing an account are theirs to do.
`;

/** For a conversation that has had the primer, and may have lost it to compaction. */
export const DIGEST = `Belay: run \`belay\` one command at a time, with \`--json\`. \`belay skills search "TASK"\` finds know-how, and \`belay docs --list\` the manual. Exit 3 needs the person: run its \`retry\` only once they agree, and never add a consent flag yourself.
`;
