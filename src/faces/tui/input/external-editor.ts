import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../../core/context.ts";
import { CLIError } from "../../../core/errors.ts";
import { tempFolder } from "../../../core/folders.ts";
import { looseText } from "../../../core/formats/encoding.ts";

const NOT_FOUND = 127;

/** Ctrl+C in an editor that leaves the terminal as it is reaches Belay too, and is not meant for it. */
async function ignoringInterrupts<Result>(work: () => Promise<Result>): Promise<Result> {
  const listeners = process.listeners("SIGINT");
  const ignore = () => {};
  process.on("SIGINT", ignore);
  for (const listener of listeners) process.off("SIGINT", listener);
  try {
    return await work();
  } finally {
    for (const listener of listeners) process.on("SIGINT", listener);
    process.off("SIGINT", ignore);
  }
}

/** Gives a text as the person leaves it in their own editor, which needs the terminal to itself. */
export async function editExternally(text: string, { cwd, env, signal }: Context): Promise<string> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim() || "vi";
  const folder = mkdtempSync(join(tempFolder(env), "belay-edit-"));
  const file = join(folder, "draft.md");
  try {
    writeFileSync(file, text && `${text}\n`);
    // As for git, the variable is a shell line, such as `code --wait`.
    const start = () =>
      spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { cwd, env, signal, stdio: "inherit" });
    const [exitCode] = await ignoringInterrupts(() => once(start(), "exit"));
    if (exitCode === NOT_FOUND)
      throw new CLIError("NOT_FOUND", `'${editor}' was not found. Set EDITOR to your editor.`);
    if (exitCode !== 0)
      throw new CLIError("FAILED", `'${editor}' did not end well, so the text is as it was.`);
    return looseText(readFileSync(file)).replace(/\r\n?/g, "\n").trimEnd();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
