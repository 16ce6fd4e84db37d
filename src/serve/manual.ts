import { CLIError } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import { didYouMean } from "../core/text.ts";
import { renderHelp } from "../program/help.ts";
import { IOResult } from "../program/invocation.ts";
import { leafPaths } from "../program/node.ts";
import type { Program } from "../program/program.ts";

export type Topics = Readonly<Record<string, string>>;

/** What holds for every program made with the toolkit, for a reader who has nothing else. */
function sharedTopics({ head }: Program): Topics {
  return {
    output: `# Output

Results go to stdout and everything else to stderr. Never merge the two.

With \`--json\`, stdout holds exactly one object, and stderr only NDJSON progress, which \`--quiet\` silences.
A list is \`{"count", "items"}\`, with a \`message\` when it is empty. \`next\` is the command to run next.
\`--jsonl\` prints each row on a line of its own as it comes, and \`--fields a,b.c\` only those fields.
A page has \`nextCursor\` if more follow: pass it to \`--cursor\`, or fetch every page with \`--all\`.
A failure is \`{"error": {"code", "message", "retry"?, "agent"?, "details"?}}\`. Read it before trying again.

\`${head} --schema\` prints every command and option as JSON. Without a shell, use \`${head} --mcp\`.
`,
    "exit-codes": `# Exit codes

| Exit | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed |
| 2 | The line or the configuration is wrong (129 in a git-style program) |
| 3 | A person must decide. Nothing ran |
| 4 | No valid credentials |
| 5 | Timed out |
| 130 | Interrupted |
`,
    safety: `# Safety

Reads always run. Other commands depend on the person's tier (\`BELAY_TIER\`, or \`tier\` in Belay's settings).

| Tier | Write | Destructive |
|---|---|---|
| manual | asks | asks |
| balanced (default) | runs | asks |
| autonomous | runs | runs |

With nobody to ask, the command exits 3, and \`retry\` is the same line with \`--approve\`.
A change to production asks in every tier. Only \`--confirm-production\` lifts that, for one run.

An agent must not add either flag by itself. Show the person the change, and run \`retry\` once they agree.
`,
  };
}

export function programTopics(program: Program): Topics {
  const { spec } = program;
  const paths = [
    [spec],
    ...leafPaths(spec).filter((path) => path.length > 1 && !path.some(({ hidden }) => hidden)),
  ];
  const help = paths.map((path) => `\`\`\`\n${renderHelp(program, path)}\`\`\`\n`).join("\n");
  // Spread twice, so that the program's own topics both come first and replace shared ones.
  return { ...spec.docs, commands: `# Commands\n\n${help}`, ...sharedTopics(program), ...spec.docs };
}

/** The result of `docs`: the index, one topic, or the whole manual. */
export function showManual(topics: Topics, topic: string | undefined, list: boolean): object {
  const names = Object.keys(topics);
  if (list)
    return Object.entries(topics).map(([name, text]) => ({
      topic: name,
      title: /^#+ (.*)/m.exec(text)?.[1],
    }));
  const text = topic === undefined ? Object.values(topics).join("\n") : own(topics, topic);
  if (text === undefined) {
    const hint = didYouMean(topic ?? "", names) || ` The topics are: ${names.join(", ")}.`;
    throw new CLIError("NOT_FOUND", `There is no topic '${topic}'.${hint}`);
  }
  return new IOResult({ stdout: text.endsWith("\n") ? text : `${text}\n`, data: { topic, text } });
}
