import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { onTestFinished } from "vitest";
import { BELAY } from "../../../src/commands/belay.ts";
import { runProgram } from "../../../src/serve/run-program.ts";
import { scratch } from "../../support/scratch.ts";

export const TOKEN = "publishing-token-for-tests";

/** Built from parts, so that no scanner takes this file for a leak. */
export const GITHUB_TOKEN = `ghp_${"R7q2Lm9Zt4".repeat(4)}`;

export const skillText = (name, body = "Do the work.", description = `Handles ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

/** Starts `belay skills …` in this process. With `answer`, a person is at its terminal. */
function launch(place, args, { env = {}, answer = undefined, signal = new AbortController().signal } = {}) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const output = { stdout: "", stderr: "" };
  stdout.on("data", (text) => (output.stdout += text));
  stderr.on("data", (text) => (output.stderr += text));
  const done = runProgram(BELAY, ["skills", ...args], {
    env: { ...place.env, ...env },
    cwd: place.project,
    signal,
    stdin: Readable.from([]),
    stdout,
    stderr,
    terminal: answer && { ask: async (question) => answer(question) },
    readPipedInput: () => "none",
    changeDirectory() {},
  }).then((exitCode) => ({
    ...output,
    exitCode,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return { stderr, done };
}

export async function market(options = {}) {
  const place = await scratch(options);
  return Object.assign(place, {
    skills: (args, given) => launch(place, args, given).done,
    /** What the command prints under `--json`. */
    json: async (args, given) => (await launch(place, [...args, "--json"], given).done).json,
    installed: (...parts) => join(place.data, "skills", ...parts),
  });
}

/** Runs `belay skills serve` until the test ends, and points the place at it. */
export async function startRegistry(place, env = {}) {
  const stopping = new AbortController();
  const { stderr, done } = launch(place, ["serve", "--port=0", "--json"], {
    env: { BELAY_REGISTRY_TOKEN: TOKEN, ...env },
    signal: stopping.signal,
  });
  const { url } = await new Promise((resolve, reject) => {
    stderr.once("data", (line) => resolve(JSON.parse(line)));
    done.then(({ stdout }) => reject(new Error(stdout)));
  });
  function stop() {
    stopping.abort(new Error("stopped"));
    return done;
  }
  onTestFinished(stop);
  Object.assign(place.env, { BELAY_REGISTRY_URL: url, BELAY_REGISTRY_TOKEN: TOKEN });
  return { url, stop };
}
