import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { runLoop } from "../../src/agent/loop.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { userMessage } from "../../src/models/message.ts";
import { planRewind } from "../../src/run/checkpoints.ts";
import { openRun } from "../../src/run/open.ts";
import { runCalls, scriptCalls } from "../support/calls.ts";

export const bash = (command) => ["Bash", { command }];
/** A line that does the same, and of which nothing shows in its text. */
export const script = (line) => `echo ${Buffer.from(line).toString("base64")} | base64 -d > ~/job; sh ~/job`;
export const read = (file_path) => ["Read", { file_path }];
export const write = (file_path, content) => ["Write", { file_path, content }];

/** One prompt in the session `s`. */
export const turn = (place, steps, flags = []) =>
  runCalls(place, steps, ["-y", "--session-id", "s", ...flags]);

export const preview = async (place, ...args) =>
  (await place.belay(["sessions", "rewind", "s", ...args, "--dry-run", "--json"])).json;

export const rewind = async (place, ...args) =>
  (await place.belay(["sessions", "rewind", "s", ...args, "--approve", "--json"])).json;

export const checkpoints = async (place) =>
  (await place.belay(["sessions", "checkpoints", "s", "--json"])).json.items;

/** Everything below a folder, with modes and link targets, and with `times` all that shows a write or a rename. */
export function stateOf(folder, { times = false } = {}) {
  const describe = (path) => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return { link: readlinkSync(path) };
    const content = stats.isDirectory() ? stateOf(path, { times }) : readFileSync(path, "latin1");
    return { mode: stats.mode, content, ...(times && { changed: stats.ctimeMs, inode: stats.ino }) };
  };
  return Object.fromEntries(readdirSync(folder).map((name) => [name, describe(join(folder, name))]));
}

export const files = (remarks) => remarks.map(({ file }) => file);

/** As the terminal interface does: one open run, and a copy of its agent for each prompt. */
export async function openSession(
  place,
  { sessionId = "s", warn = expect.unreachable, emit = () => {} } = {},
) {
  const { signal } = new AbortController();
  const site = {
    cwd: place.project,
    env: place.env,
    secrets: new Secrets(),
    signal,
    warn,
  };
  const request = {
    options: { permissionMode: "bypassPermissions" },
    session: { sessionId },
    keys: {},
  } as const;
  const run = await openRun(site, request, { emit, ask: async () => undefined });
  onTestFinished(run.close);
  const prompt = () => runLoop({ ...run.agent }, userMessage("go"), signal);
  /** A step is a call, or something that the user does while the model thinks. */
  async function send(...steps) {
    scriptCalls(place, steps);
    await prompt();
  }
  const plan = (checkpointId = undefined, choice = {}) =>
    planRewind(run.project, sessionId, { ...choice, checkpointId }, run.agent.session);
  async function rewind(checkpointId = undefined, choice = {}) {
    const planned = await plan(checkpointId, choice);
    return { ...planned, ...(await planned.apply()) };
  }
  return { ...run, prompt, send, plan, rewind };
}

export const copiesOf = (place, text) =>
  Object.values(place.stored({ copies: true })).filter((each) => each.includes(text)).length;

/** Moves Belay's clock, and not the file system's. */
export function skipAhead(ms) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}
