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

export const ROOT = resolve(import.meta.dirname, "../..");
export const BELAY = join(ROOT, "dist/main.cjs");

/** These say where a checkout is and when storage was swept, and hold nothing of the user's. */
const BOOKKEEPING = /\/(checkout\.json|last-sweep|project-index\/.*)$/;

/** Starts a process and collects its output. `stdin` may be text, or "open" to leave the pipe silent. */
export function start([command, ...args], { cwd, env, stdin = "" }) {
  const child = spawn(command, args, { cwd, env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {});
  if (stdin !== "open") child.stdin.end(stdin);
  onTestFinished(() => void child.kill("SIGKILL"));
  const done = once(child, "close").then(([exitCode, signal]) => ({
    ...output,
    exitCode,
    signal,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return { child, output, done };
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
  const launch = (argv, options = {}) =>
    start(argv, { cwd: project, ...options, env: { ...base, ...options.env } });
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
    belay: (args, options) => place.start(args, options).done,
    node: (args, options) => launch([process.execPath, ...args], options).done,
    shell: (line, options) => launch(["bash", "--norc", "-c", line], options).done,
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
