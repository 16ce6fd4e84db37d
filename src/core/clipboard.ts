import { spawn } from "node:child_process";
import type { Context } from "./context.ts";
import type { Env } from "./host.ts";
import { runProcess } from "./process/run.ts";

const PATIENCE_MS = 2000;

const COPIERS = [
  ["pbcopy"],
  ["wl-copy"],
  ["xclip", "-selection", "clipboard"],
  ["xsel", "--clipboard", "--input"],
];

const IMAGE_PASTERS = [
  ["osascript", "-e", "the clipboard as «class PNGf»"],
  ["wl-paste", "--no-newline", "--type", "image/png"],
  ["xclip", "-selection", "clipboard", "-target", "image/png", "-out"],
];

/** Not `runProcess`, which would end with Belay the child that these programs leave to serve the clipboard. */
function copyWith([program = "", ...args]: string[], text: string, env: Env): Promise<boolean> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { env, stdio: ["pipe", "ignore", "ignore"], detached: true });
    const timer = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS).unref();
    child.once("error", () => resolve(false));
    child.once("exit", (exitCode) => {
      clearTimeout(timer);
      resolve(exitCode === 0);
    });
    child.stdin.on("error", () => {}).end(text);
  });
}

/** False where no program is installed for it, or none has a display to talk to. */
export async function copyToClipboard(text: string, env: Env): Promise<boolean> {
  for (const copier of COPIERS) if (await copyWith(copier, text, env)) return true;
  return false;
}

/** What the clipboard gives when it is asked for a PNG. Undefined if it has none, or no program can read it. */
export async function pasteImage({
  cwd,
  env,
  signal,
}: Pick<Context, "cwd" | "env" | "signal">): Promise<Buffer | undefined> {
  for (const paster of IMAGE_PASTERS) {
    const chunks: Buffer[] = [];
    const options = { cwd, env, signal, timeoutMs: 5 * PATIENCE_MS, onStderr() {} };
    const end = await runProcess(paster, { ...options, onStdout: (chunk) => chunks.push(chunk) }).catch(
      () => undefined,
    );
    const bytes = Buffer.concat(chunks);
    if (end?.exitCode !== 0 || bytes.length === 0) continue;
    // AppleScript prints data as «data PNGf89504E47…».
    return paster[0] === "osascript" ? Buffer.from(String(bytes).replace(/^.*?PNGf/, ""), "hex") : bytes;
  }
  return undefined;
}
