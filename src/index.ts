// The toolkit. It loads no model or terminal-interface code.

export { CLIError, type ErrorEnvelope, type ErrorExtras, UsageError } from "./core/errors.ts";
export { secret } from "./program/config.ts";
export type { FlagsOf } from "./program/infer.ts";
export { type CLIInvocation, type Globals, IOResult, type IOResultFields } from "./program/invocation.ts";
export type { Limit, UsageStyle } from "./program/node.ts";
export { Operand, Option } from "./program/option.ts";
export { CLISpec } from "./program/spec.ts";
export { type RunOptions, runCli } from "./serve/run-cli.ts";
