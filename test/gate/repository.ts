import { expect } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

/** A scratch project whose files are committed. `decisions` gives the gate's answer on each line, in acceptEdits by default. */
export async function repository(files, options = {}) {
  const script = [];
  const place = await scratch({
    files,
    script: Array(60).fill(() => script.shift() ?? say("done")),
    ...options,
  });
  place.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  await place.shell("git init -q -b main && git add -Af && git commit -qm first");
  async function decisions(lines, flags = []) {
    const mode = flags.includes("--permission-mode") ? [] : ["--permission-mode", "acceptEdits"];
    const args = ["permissions", "check", "--file", "-", "--json", ...mode, ...flags];
    return (await place.belay(args, { stdin: lines.join("\n") })).json.items.map(({ decision }) => decision);
  }
  return { ...place, script, decisions };
}

/** Has the agent run each line, with no question. Gives each one's result. */
export async function runLines(place, lines, flags) {
  place.script.push(...lines.map((command) => callTool("Bash", { command, workdir: "." })));
  const { exitCode, stdout, stderr } = await place.belay(["-p", "go", "--max-turns", "99", ...flags]);
  expect(exitCode, stdout + stderr).toBe(0);
  return new Map(place.results().map((result, index) => [lines[index], result]));
}
