import { VERSION } from "../core/package.ts";
import { BuiltinSpec } from "../program/own-spec.ts";
import type { Program } from "../program/program.ts";
import { completionsCommand, docsCommand } from "../serve/builtins.ts";
import { isPrompt } from "./agent/options.ts";
import { acpCommand, promptCommand } from "./agent/spec.ts";
import { AUDIT } from "./audit/spec.ts";
import { ACCOUNT_COMMANDS } from "./auth/spec.ts";
import { ENVIRONMENT } from "./delivery/environment.ts";
import { DELIVERY_COMMANDS } from "./delivery/spec.ts";
import { DOCTOR } from "./doctor/spec.ts";
import { SUPPORT } from "./doctor/support/spec.ts";
import { HELP_GROUPS } from "./help-groups.ts";
import { IMPORT } from "./import/spec.ts";
import { mcpCommand } from "./mcp/spec.ts";
import { MEMORY } from "./memory/spec.ts";
import { OPERATIONS, WORKER } from "./operations/spec.ts";
import { approvalsCommand } from "./permissions/approvals.ts";
import { permissionsCommand } from "./permissions/spec.ts";
import { TRUST } from "./permissions/trust.ts";
import { pluginCommand } from "./plugin/spec.ts";
import { NEW } from "./programs/new.ts";
import { RUN } from "./programs/run.ts";
import { CATALOG, TOOL } from "./programs/tool.ts";
import { SESSIONS } from "./sessions/spec.ts";
import { ADDONS } from "./setup/addons.ts";
import { belayTopics } from "./setup/manual.ts";
import { MODELS } from "./setup/models.ts";
import { SKILLS } from "./skills/spec.ts";
import { STORAGE } from "./storage/spec.ts";
import { EXEC } from "./workspace/exec.ts";
import { WORKSPACE } from "./workspace/spec.ts";

const DOCS = docsCommand(async () => belayTopics());
const COMPLETIONS = completionsCommand(() => BELAY);
const MCP = mcpCommand(() => BELAY);
const PLUGIN = pluginCommand(() => BELAY);

const TREE = new BuiltinSpec({
  name: "belay",
  version: VERSION,
  description: "A coding agent, and the toolkit for the command lines it drives.",
  epilog: "Run 'belay COMMAND --help' for a command, and 'belay docs' for the manual.",
  subcommands: [
    MODELS,
    SESSIONS,
    approvalsCommand(() => BELAY),
    permissionsCommand(() => BELAY),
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
    acpCommand(() => BELAY),
    ...ACCOUNT_COMMANDS,
    ADDONS,
    IMPORT,
    STORAGE,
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
  isDefaultOperand: isPrompt,
  forwardingLeaf: RUN,
  terminalVerbs: { approvals: "inbox" },
  helpGroups: HELP_GROUPS,
  globals: [
    { long: "--trust", description: "trust this project's files for one run" },
    { long: "--session-id", type: "str", metavar: "ID", description: "start or continue this session" },
  ],
  // A client's model must not be able to give consent, or to read the person's conversations and memory.
  servedByDefault: false,
  impliesJson: (last) => last("--output")?.endsWith("json") || last("--json-schema") !== undefined,
};
