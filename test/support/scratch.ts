import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { startScriptedModel } from "../../src/testing.ts";
import { canRunWarm, runWarm } from "./warm.ts";

export const ROOT = resolve(import.meta.dirname, "../..");
export const BELAY = join(ROOT, "dist/main.cjs");

/** These say where a checkout is and when storage was swept, and hold nothing of the user's. */
const BOOKKEEPING = /\/(checkout\.json|last-sweep|project-index\/.*)$/;

const withJson = (run) => ({
  ...run,
  get json() {
    return JSON.parse(run.stdout);
  },
});

/** A line that is one `belay` command and no more, as a `retry` line is. */
const ONLY_BELAY = /^belay (?:[\w @%+=:,./-]|'[^']*')*$/;

/** Starts a process and collects its output. `stdin` may be text, or "open" to leave the pipe silent. */
export function start([command, ...args], { cwd, env, stdin = "" }) {
  const child = spawn(command, args, { cwd, env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {});
  if (stdin !== "open") child.stdin.end(stdin);
  onTestFinished(() => void child.kill("SIGKILL"));
  const done = once(child, "close").then(([exitCode, signal]) => withJson({ ...output, exitCode, signal }));
  return { child, output, done };
}

/** Runs the executable to its end. That is in a warm process, unless the run has input or asks to be `cold`. */
async function runBelay(args, { cold = false, ...options }) {
  if (cold || options.stdin || !canRunWarm(options.env))
    return start([process.execPath, BELAY, ...args], options).done;
  return withJson(await runWarm(BELAY, args, options));
}

/** Runs a line of Bash. Where that is only one `belay` command, Bash gives its words, and they run as any others do. */
async function runLine(line, options) {
  const bash = (text) => start(["bash", "--norc", "-c", text], options).done;
  if (options.cold || options.stdin || !ONLY_BELAY.test(line)) return bash(line);
  const { stdout } = await bash(`printf '%s\\0' ${line}`);
  return runBelay(stdout.split("\0").slice(1, -1), options);
}

/**
 * A project, a home and a scripted model, all of which go when the test ends.
 * The environment is built from nothing, and every provider's URL leads to the scripted model.
 */
export async function scratch({ files = {}, script = [], env = {}, settings = undefined } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "belay-test-")));
  const [home, project, temp] = ["home", "project", "tmp"].map((name) => join(root, name));
  for (const folder of [home, join(project, ".git"), temp]) mkdirSync(folder, { recursive: true });
  const model = await startScriptedModel(script);
  onTestFinished(async () => {
    await model.close();
    // An operation's worker may still be tidying up in there, and only this form looks again at each try.
    await rm(root, { recursive: true, force: true, maxRetries: 8 });
  });

  // `belay` is on PATH, so that a `retry` line can be run as it is.
  const bin = join(root, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "belay"), `#!/bin/sh\nexec "${process.execPath}" "${BELAY}" "$@"\n`, {
    mode: 0o755,
  });
  const data = join(home, "belay");
  const PATH = [bin, dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"].join(":");
  const base = {
    PATH,
    HOME: home,
    TMPDIR: temp,
    BELAY_HOME: data,
    BELAY_KEYCHAIN: "off",
    // So that a test does the same whether or not this machine has a sandbox.
    BELAY_SANDBOX: "off",
    ...model.env,
    ...env,
  };

  const path = (name) => resolve(project, name);
  const here = (options = {}) => ({ cwd: project, ...options, env: { ...base, ...options.env } });
  const launch = (argv, options) => start(argv, here(options));
  const place = {
    root,
    home,
    data,
    project,
    model,
    env: base,
    path,
    exists: (name) => existsSync(path(name)),
    read: (name, encoding = "utf8") => readFileSync(path(name), encoding),
    /** An object is written as JSON. */
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(
        path(name),
        typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
    },
    start: (args, options) => launch([process.execPath, BELAY, ...args], options),
    belay: (args, options) => runBelay(args, here(options)),
    node: (args, options) => launch([process.execPath, ...args], options).done,
    shell: (line, options) => runLine(line, here(options)),
    /** The tool results that the model was last sent. */
    results: () => model.requests.at(-1).toolResults,
    /** Every file that Belay has stored, by path. Checkpoints' copies are the user's own files, secrets and all. */
    stored({ copies = false } = {}) {
      const entries = existsSync(data) ? readdirSync(data, { recursive: true, withFileTypes: true }) : [];
      const paths = entries
        .filter(
          (entry) => entry.isFile() && (copies || !entry.parentPath.endsWith("/file-contents/contents")),
        )
        .filter((entry) => !BOOKKEEPING.test(join(entry.parentPath, entry.name)))
        .map((entry) => join(entry.parentPath, entry.name));
      return Object.fromEntries(paths.map((file) => [file, readFileSync(file, "utf8")]));
    },
    journalPath() {
      const projects = join(data, "projects");
      return join(
        projects,
        readdirSync(projects, { recursive: true }).find((name) => name.endsWith(".jsonl")),
      );
    },
    journal: () =>
      place
        .read(place.journalPath())
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
  for (const [name, content] of Object.entries(files)) place.write(name, content);
  if (settings) place.write(join(data, "settings.json"), settings);
  return place;
}

/** A loopback HTTP server for the length of one test. `handle` gets the request with its `body` as text. */
export async function serve(handle) {
  const requests = [];
  const server = createServer(async (request, response) => {
    request.body = Buffer.concat(await request.toArray()).toString();
    requests.push(request);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server };
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  // In a container with no init process, the dead stay listed as zombies.
  const stat = `/proc/${pid}/stat`;
  return !existsSync(stat) || !/\) Z /.test(readFileSync(stat, "utf8"));
}
