import { BoundedOutput } from "../../core/bounded-output.ts";
import { CLIError } from "../../core/errors.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { runProcess } from "../../core/process/run.ts";
import { checkHeader, type HttpAddress } from "./config.ts";
import { credentialsOf } from "./credentials.ts";
import type { McpSource } from "./source.ts";

const MAX_OUTPUT_BYTES = 65_536;

/** The address with the headers that its `headersHelper` prints, which win over the entry's own. */
export async function withHelperHeaders(address: HttpAddress, source: McpSource, signal: AbortSignal) {
  if (!address.headersHelper) return address;
  const output = new BoundedOutput(MAX_OUTPUT_BYTES);
  const named = { CLAUDE_CODE_MCP_SERVER_NAME: source.head, CLAUDE_CODE_MCP_SERVER_URL: address.url.href };
  const { exitCode } = await runProcess(["sh", "-c", address.headersHelper], {
    cwd: source.folder,
    env: { ...source.env, ...named },
    signal,
    onStdout: output.add,
    onStderr() {},
  });
  // What it printed is never shown, since that is a credential.
  if (exitCode !== 0) throw new CLIError("MCP_ERROR", `Its "headersHelper" exited with code ${exitCode}.`);
  const printed = parseJson(output.text());
  if (!isObject(printed) || Object.values(printed).some((value) => typeof value !== "string"))
    throw new CLIError("MCP_ERROR", 'Its "headersHelper" did not print a JSON object of texts.');
  const given = [...Object.entries(address.headers), ...Object.entries(printed as Record<string, string>)];
  const headers = given.map(([name, value]) => checkHeader([name.toLowerCase(), value], source.where));
  const helped = { ...address, headers: Object.fromEntries(headers) };
  for (const credential of credentialsOf(helped, source.env)) source.secrets.add(credential);
  return helped;
}
