// How the library runs a line. It loads at first use, and brings the shell with it.

import { boundText } from "../../core/bounded-output.ts";
import { deny } from "../../gate/policy.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import type { Core } from "./core.ts";
import { execute } from "./execute.ts";
import { hostGate, type LineGate } from "./gate.ts";
import type { WorkspaceToolOptions } from "./tool.ts";

export { execute };

const DEFAULT_MAX_BYTES = 30_000;

/** Runs a line that another framework's model has written, and gives the text for that model. */
export async function executeForModel(
  core: Core,
  line: string,
  options: WorkspaceToolOptions,
  signal?: AbortSignal,
): Promise<string> {
  const { session, maxBytes = DEFAULT_MAX_BYTES, secretFiles = false } = options;
  const usual = hostGate(core, core.ask);
  const gate: LineGate = {
    ...usual,
    file: (action) =>
      !secretFiles && isCredentialFile(action.path) ? deny("it may hold secrets") : usual.file(action),
  };
  const { stdout, stderr, exitCode } = await execute(core, line, { session, signal }, gate);
  const parts = [
    boundText(stdout, maxBytes),
    boundText(stderr, maxBytes),
    exitCode ? `Exit code ${exitCode}` : "",
  ];
  return (
    parts
      .filter(Boolean)
      .map((part) => part.replace(/\n$/, ""))
      .join("\n") || "(no output)"
  );
}
