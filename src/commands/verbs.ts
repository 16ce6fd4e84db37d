import type { SpecNode } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { completionsCommand, docsCommand } from "../serve/builtins.ts";
import { acpCommand } from "./agent/spec.ts";
import { AUDIT } from "./audit/spec.ts";
import { ACCOUNT_COMMANDS } from "./auth/spec.ts";
import { ENVIRONMENT } from "./delivery/environment.ts";
import { DELIVERY_COMMANDS } from "./delivery/spec.ts";
import { DOCTOR } from "./doctor/spec.ts";
import { SUPPORT } from "./doctor/support/spec.ts";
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

/** The commands below `belay`. Declarations are small and load together; every handler loads when it is called. */
export function verbsOf(belay: () => Program): SpecNode[] {
  return [
    MODELS,
    SESSIONS,
    approvalsCommand(belay),
    permissionsCommand(belay),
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
    mcpCommand(belay),
    ...DELIVERY_COMMANDS,
    ENVIRONMENT,
    OPERATIONS,
    WORKER,
    pluginCommand(belay),
    acpCommand(belay),
    ...ACCOUNT_COMMANDS,
    ADDONS,
    IMPORT,
    STORAGE,
    DOCTOR,
    SUPPORT,
    docsCommand(async () => belayTopics()),
    completionsCommand(belay),
  ];
}
