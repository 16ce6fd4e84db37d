// The handlers of the delivery and environment commands, which load together when one is called.

export { adopt } from "./adopt.ts";
export { listEnvironments, listVersions, viewContext, viewService } from "./context.ts";
export { define, install } from "./define.ts";
export { set, unset } from "./environment-change.ts";
export { refresh, variables } from "./environment-read.ts";
export { addKey, newKey, showKey } from "./key.ts";
export { showLogs } from "./logs.ts";
export { newEnvironment, newService } from "./new.ts";
export { build, deploy } from "./steps.ts";
export { teardown, unlock } from "./teardown.ts";
