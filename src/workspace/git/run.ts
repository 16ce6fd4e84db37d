// A git that only reads, over a workspace's files. It runs no hook, filter or other program.

import { resolve } from "node:path";
import { own } from "../../core/formats/json.ts";
import { FileError } from "../resources/resource.ts";
import { blame } from "./blame.ts";
import { type GitCall, GitError, notImplemented } from "./call.ts";
import { diff } from "./diff.ts";
import { log, show } from "./log.ts";
import { branch, lsFiles, revParse } from "./names.ts";
import { Repository } from "./repository.ts";
import { status } from "./status.ts";

const COMMANDS = { status, diff, log, show, blame, branch, "rev-parse": revParse, "ls-files": lsFiles };

const USAGE = `usage: git [-C FOLDER] COMMAND, which is one of: ${Object.keys(COMMANDS).join(", ")}`;

/** These ask for what is so anyway. */
const NO_EFFECT = ["--no-pager", "-P", "--no-optional-locks"];

async function dispatch(call: GitCall): Promise<number> {
  const args = [...call.args];
  let { cwd } = call;
  let name = args.shift();
  for (; name === "-C" || NO_EFFECT.includes(name ?? ""); name = args.shift())
    if (name === "-C") cwd = resolve(cwd, args.shift() ?? "");
  if (!name || ["--help", "-h", "help"].includes(name)) {
    await call.print(`${USAGE}\n`);
    return name ? 0 : 1;
  }
  const command = own(COMMANDS, name);
  if (!command) throw new GitError(`${notImplemented(`'${name}'`).message}\n${USAGE}`, 129);
  if ((await call.files.stat(cwd))?.kind !== "directory") throw new GitError(`cannot change to '${cwd}'`);
  const repository = await Repository.around({ ...call, cwd: await call.files.realPath(cwd) });
  const exitCode = await command(repository, args);
  return repository.hasWithheld ? 128 : exitCode;
}

/** Gives the exit status. */
export async function runGit(call: GitCall): Promise<number> {
  try {
    return await dispatch(call);
  } catch (error) {
    // The library reports a damaged repository with a plain error. Any other kind, such as a cancellation, is the shell's.
    const isGits =
      error instanceof GitError ||
      error instanceof FileError ||
      (error instanceof Error && error.constructor === Error);
    if (!isGits) throw error;
    await call.printError(
      `fatal: ${error instanceof FileError ? `${error.path}: ${error.problem}` : error.message}\n`,
    );
    return error instanceof GitError ? error.status : 128;
  }
}
