import type { HelpGroup } from "../program/program.ts";

const words = (text: string) => text.split(/\s+/);

/** `belay --help`, by task. The agent comes first, since most people come for it. */
export const HELP_GROUPS: readonly HelpGroup[] = [
  {
    title: "Work with the agent",
    examples: [
      ["belay", "Open it in this folder"],
      ['belay "PROMPT"', "Open it with a first prompt"],
      ['belay -p "PROMPT"', "Run one prompt, and print the answer"],
    ],
    members: words(`sessions approvals memory
      --continue --resume --pick --session-id --model --effort --image --worktree --add-dir --until`),
  },
  {
    title: "Run it from a script",
    members: words(`--print --output --output-version --json-schema --timeout --async --max-turns --max-cost
      --brief --verbose --ndjson --permission-callbacks --elicitation-callbacks`),
  },
  {
    title: "Choose what it may do",
    members: words(`permissions trust
      --permission-mode --allowed-tools --disallowed-tools --sandbox --workspace --trust`),
  },
  {
    title: "Extend it, or use it from other programs",
    members: words("skills mcp tool catalog plugin acp --mcp-config --system-prompt --append-system-prompt"),
  },
  {
    title: "Choose a model, and sign in",
    members: words(`models login logout whoami accounts
      --provider --fallback-model --max-tokens --thinking --api-url --api-key --auth-token --oauth --openai
      --openai-api-url --openai-api-key --onboarding --login --logout --openai-login --openai-logout`),
  },
  { title: "Build and run command lines", members: words("new audit run exec workspace") },
  {
    title: "Build and deploy services",
    members: words(
      "context service define packages build deploy teardown logs environment operations worker",
    ),
  },
  {
    title: "Set up, and get help",
    members: words("import doctor docs addons storage support completions --help --version"),
  },
  {
    title: "With any command",
    members: words("--json --cwd --quiet --stdin --approve --yes --confirm-production --schema --mcp"),
  },
];
