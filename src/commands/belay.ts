import { VERSION } from "../core/package.ts";
import type { Program } from "../program/program.ts";
import { completionsCommand, docsCommand } from "../serve/builtins.ts";
import { ACCOUNT_COMMANDS } from "./accounts.ts";
import { ACP } from "./acp.ts";
import { ADDONS } from "./addons.ts";
import { APPROVALS } from "./approvals.ts";
import { AUDIT } from "./audit.ts";
import { DELIVERY_COMMANDS } from "./delivery.ts";
import { DOCTOR } from "./doctor.ts";
import { ENVIRONMENT } from "./environment.ts";
import { EXEC } from "./exec.ts";
import { IMPORT } from "./import.ts";
import { mcpCommand } from "./mcp.ts";
import { MEMORY } from "./memory.ts";
import { MODELS } from "./models.ts";
import { NEW } from "./new.ts";
import { OPERATIONS, WORKER } from "./operations.ts";
import { CLISpec } from "./own-spec.ts";
import { PERMISSIONS } from "./permissions.ts";
import { pluginCommand } from "./plugin.ts";
import { promptCommand } from "./prompt.ts";
import { RUN } from "./run.ts";
import { SESSIONS } from "./sessions.ts";
import { SKILLS } from "./skills.ts";
import { SHARING_COMMANDS } from "./skills-sharing.ts";
import { SUPPORT } from "./support.ts";
import { CATALOG, TOOL } from "./tool.ts";
import { TRUST } from "./trust.ts";
import { WORKSPACE } from "./workspace.ts";

const DOCS = docsCommand(async () => (await import("./manual.ts")).belayTopics());
const COMPLETIONS = completionsCommand(() => BELAY);
const MCP = mcpCommand(() => BELAY);
const PLUGIN = pluginCommand(() => BELAY);

const TREE = new CLISpec({
  name: "belay",
  version: VERSION,
  description:
    'A coding agent, and the toolkit for the command lines it drives.\nTo work with the agent: belay. For one run: belay -p "PROMPT"',
  epilog: "Run 'belay docs' for the manual.",
  subcommands: [
    MODELS,
    SESSIONS,
    APPROVALS,
    PERMISSIONS,
    TRUST,
    NEW,
    AUDIT,
    RUN,
    EXEC,
    WORKSPACE,
    TOOL,
    CATALOG,
    SKILLS,
    MEMORY,
    MCP,
    ...DELIVERY_COMMANDS,
    ENVIRONMENT,
    OPERATIONS,
    WORKER,
    PLUGIN,
    ACP,
    ...ACCOUNT_COMMANDS,
    ADDONS,
    IMPORT,
    DOCTOR,
    SUPPORT,
    DOCS,
    COMPLETIONS,
  ],
});

/** Belay's own command line. Declarations are small and load at once; every handler loads when it is called. */
export const BELAY: Program = {
  head: "belay",
  spec: TREE,
  defaultLeaf: promptCommand(() => BELAY),
  forwardingLeaf: RUN,
  globals: [
    { long: "--trust", description: "trust this project's files for one run" },
    { long: "--session-id", type: "str", metavar: "ID", description: "start or continue this session" },
  ],
  // A client's model must not be able to give consent, or to read the person's conversations and memory.
  unserved: [
    AUDIT,
    SESSIONS,
    MEMORY,
    IMPORT,
    DOCTOR,
    SUPPORT,
    APPROVALS,
    PERMISSIONS,
    TRUST,
    RUN,
    EXEC,
    WORKSPACE,
    TOOL,
    CATALOG,
    MCP,
    ENVIRONMENT,
    WORKER,
    PLUGIN,
    ACP,
    ...SHARING_COMMANDS,
    ...ACCOUNT_COMMANDS,
    COMPLETIONS,
  ],
  impliesJson: (last) => last("--output") === "json" || last("--json-schema") !== undefined,
};
