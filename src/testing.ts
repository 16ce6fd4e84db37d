// For testing programs and agents without a real model.

export { type AuditOptions, auditCli } from "./audit/by-rules.ts";
export type { AuditReport, Finding } from "./audit/report.ts";
export { callTool, type ScriptedReply, say } from "./testing/replies.ts";
export {
  type ScriptedModel,
  type ScriptedRequest,
  type Step,
  startScriptedModel,
} from "./testing/scripted-model.ts";
export { type TestCliOptions, type TestCliResult, testCli } from "./testing/test-cli.ts";
