import type { Command } from "../call.ts";

export const git: Command = {
  async run({ args, cwd, files, print, launch }) {
    const { runGit } = await import("../../git/run.ts");
    return runGit({ args, cwd, files, print, printError: launch.printError });
  },
};
