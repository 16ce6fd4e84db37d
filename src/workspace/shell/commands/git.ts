import { type Command, PrintBuffer } from "../call.ts";
import { toText } from "../bytes.ts";

export const git: Command = {
  async run({ args, cwd, files, print, launch }) {
    const { runGit } = await import("../../git/run.ts");
    const [stdout, stderr] = [new PrintBuffer(print), new PrintBuffer(launch.printError)];
    const status = await runGit({
      ...{ args: [...args], cwd, files },
      print: (data) => stdout.add(typeof data === "string" ? data : toText(data)),
      printError: (text) => stderr.add(text),
    });
    await stdout.flush();
    await stderr.flush();
    return status;
  },
};
