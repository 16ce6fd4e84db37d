// The conversations that the benchmark times. Each scenario takes an agent and its scratch folders, and gives figures.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { median } from "../measure.mjs";
import { fill, launch } from "./launch.mjs";
import { sourceFile } from "./repository.mjs";
import { startScriptedModel } from "./scripted-model.mjs";

const READ_TURNS = 200;
const SHELL_TURNS = 50;
const CHANGE_TURNS = 20;
const GROWTH_TURNS = 2000;
const WINDOW = 20;
const PROMPT = "Do the task.";
const ANSWER = "Finished as scripted.";

/** From the end of one reply to the arrival of the next request, so the server's time is left out. */
const gaps = (requests) => requests.slice(1).map((request, i) => request.at - requests[i].repliedAt);

/** What a prompt cache sees, piece by piece. A string and a lone text block are the same prompt. */
function promptPieces({ tools, system, instructions, messages, input }) {
  const normalise = (key, value) => {
    if (key === "cache_control") return undefined;
    return key === "content" && typeof value === "string" ? [{ type: "text", text: value }] : value;
  };
  return [tools, system ?? instructions, ...(messages ?? input)].map((piece) =>
    JSON.stringify(piece, normalise),
  );
}

function stablePrefixPercent(requests) {
  let previous = promptPieces(requests[0].body);
  let stable = 0;
  for (const { body } of requests.slice(1)) {
    const current = promptPieces(body);
    if (previous.every((piece, i) => piece === current[i])) stable++;
    previous = current;
  }
  return (100 * stable) / (requests.length - 1);
}

/** Writes one 2 KB file per turn (32 lines of 64 bytes) and returns the steps that read them. */
function readSteps(agent, { project }, turns = READ_TURNS) {
  return Array.from({ length: turns }, (_, n) => {
    const file = join(project, `note-${n}.txt`);
    const lines = Array.from({ length: 32 }, (_, line) =>
      `note ${n} line ${line} `.padEnd(63, "lorem ipsum "),
    );
    writeFileSync(file, `${lines.join("\n")}\n`);
    const call = agent.read ? fill(agent.read, { file }) : fill(agent.shell, { command: `cat '${file}'` });
    return { file, call, expect: new RegExp(`note ${n} line 31 `) };
  });
}

/** Reads one of the repository's source files, which is spread over its packages by `n`. */
function readSource(agent, { project }, n) {
  const { path, lastLine } = sourceFile(n * 97);
  const file = join(project, path);
  return { file, lastLine, call: fill(agent.read, { file }), expect: new RegExp(lastLine) };
}

/** Runs the agent through one tool call per step, then a one-line answer. Throws if it strays. */
async function converse(agent, scratch, steps, onRequest = () => {}) {
  const requests = []; // the main conversation only
  let run;
  const model = await startScriptedModel({
    reply(request) {
      // Side requests (titles, memory, summaries) lack the shell tool or are not the next turn.
      if (!request.toolNames.includes(agent.shell.name) || request.turn !== requests.length)
        return { text: "ok" };
      requests.push(request);
      request.lastResult = request.toolResults.at(-1);
      onRequest(request, run);
      if (request.turn < steps.length) return { toolCalls: [steps[request.turn].call] };
      run.sampleMemory();
      return { text: ANSWER };
    },
  });
  run = launch(agent, agent.args, scratch, { url: model.url, prompt: PROMPT });
  const result = await run.done.finally(model.close);

  if (result.code !== 0 || requests.length !== steps.length + 1 || !result.output.includes(ANSWER)) {
    throw new Error(
      `exit ${result.code} after ${requests.length} of ${steps.length + 1} requests: ${result.output.slice(-300)}`,
    );
  }
  for (const [i, { expect }] of steps.entries()) {
    const text = requests[i + 1].lastResult;
    if (!expect.test(text)) throw new Error(`tool call ${i + 1} returned: ${text.slice(0, 300)}`);
  }
  return {
    ...result,
    requests,
    startedAt: run.startedAt,
    sideRequests: model.requests.length - requests.length,
  };
}

export const SCENARIOS = {
  async version(agent, scratch) {
    const { code, output, wallMs } = await launch(agent, agent.versionArgs ?? ["--version"], scratch).done;
    if (code !== 0) throw new Error(`exit ${code}: ${output.slice(-300)}`);
    return { versionMs: wallMs };
  },
  async oneShot(agent, scratch) {
    const { requests, startedAt, wallMs, cpuMs, rssMb, ownMb, sideRequests } = await converse(
      agent,
      scratch,
      [],
    );
    const missing = agent.mentions?.find((text) => !JSON.stringify(requests[0].body).includes(text));
    if (missing) throw new Error(`the first request does not mention ${missing}`);
    return {
      firstRequestMs: requests[0].at - startedAt,
      firstRequestBytes: requests[0].bytes,
      oneShotMs: wallMs,
      oneShotCpuMs: cpuMs,
      oneShotRssMb: rssMb,
      oneShotOwnMb: ownMb,
      oneShotSideRequests: sideRequests,
    };
  },
  async reads(agent, scratch) {
    const steps = readSteps(agent, scratch);
    // A project that is kept must be empty again for the next run.
    const { requests, wallMs, rssMb, sideRequests } = await converse(agent, scratch, steps).finally(() => {
      for (const { file } of steps) rmSync(file);
    });
    return {
      readGapEarlyMs: median(gaps(requests).slice(0, WINDOW)),
      readGapLateMs: median(gaps(requests).slice(-WINDOW)),
      readRunSeconds: wallMs / 1000,
      readRunRssMb: rssMb,
      readRunLastRequestBytes: requests.at(-1).bytes,
      readRunSideRequests: sideRequests,
      stablePrefixPercent: stablePrefixPercent(requests),
    };
  },
  async shell(agent, scratch) {
    const step = { call: fill(agent.shell, { command: "echo hi" }), expect: /(?<!echo )\bhi\b/ };
    const place = { call: fill(agent.shell, { command: "echo in$SANDBOX_RUNTIME" }), expect: /^in1$/m };
    const steps = [...Array(SHELL_TURNS).fill(step), ...(agent.sandboxed ? [place] : [])];
    const { requests, startedAt, wallMs } = await converse(agent, scratch, steps);
    const times = gaps(requests);
    return {
      firstShellGapMs: times[0],
      shellGapMs: median(times.slice(0, SHELL_TURNS)),
      shellExitMs: startedAt + wallMs - requests.at(-1).repliedAt,
    };
  },
  async sourceReads(agent, scratch) {
    const steps = Array.from({ length: READ_TURNS }, (_, n) => readSource(agent, scratch, n));
    const { requests, wallMs } = await converse(agent, scratch, steps);
    return { readGapMs: median(gaps(requests)), readRunSeconds: wallMs / 1000 };
  },
  /** Reads a file and edits it, again and again. Only the edits are timed. */
  async edits(agent, scratch) {
    const reads = Array.from({ length: CHANGE_TURNS }, (_, n) => readSource(agent, scratch, n));
    const originals = reads.map(({ file }) => readFileSync(file));
    const steps = reads.flatMap((read) => [
      read,
      { call: fill(agent.edit, { file: read.file, old: read.lastLine, new: "// Edited" }), expect: /./ },
    ]);
    try {
      const { requests } = await converse(agent, scratch, steps);
      const missed = reads.find(({ file }) => !readFileSync(file, "utf8").includes("// Edited"));
      if (missed) throw new Error(`${missed.file} was not edited`);
      const times = gaps(requests).filter((_, turn) => turn % 2 === 1);
      return { firstEditGapMs: times[0], editGapMs: median(times) };
    } finally {
      for (const [n, { file }] of reads.entries()) writeFileSync(file, originals[n]);
    }
  },
  /** Runs commands that change files, which a checkpoint must notice. */
  async changes(agent, scratch) {
    const paths = Array.from({ length: CHANGE_TURNS }, (_, n) => sourceFile(n * 97).path);
    const steps = paths.map((path) => ({
      call: fill(agent.shell, { command: `cp ${path} ${path}.old && echo copied` }),
      expect: /^copied$/m,
    }));
    try {
      const times = gaps((await converse(agent, scratch, steps)).requests);
      return { firstChangeGapMs: times[0], changeGapMs: median(times) };
    } finally {
      for (const path of paths) rmSync(join(scratch.project, `${path}.old`), { force: true });
    }
  },
};

/** How a turn's time and the process's memory follow the size of the request, in one very long run. */
export async function growth(agent, scratch) {
  const { requests } = await converse(
    agent,
    scratch,
    readSteps(agent, scratch, GROWTH_TURNS),
    (request, run) => {
      // Together the bodies would be gigabytes.
      Object.assign(request, { body: undefined, toolResults: undefined, peakMb: run.sampleMemory() });
    },
  );
  const row = (turn) => ({
    agent: agent.name,
    turn,
    "request MB": Number((requests[turn].bytes / 1e6).toFixed(2)),
    "gap ms": Number(median(gaps(requests).slice(turn - 100, turn)).toFixed(1)),
    "peak RSS MB": Math.round(requests[turn].peakMb),
  });
  return [200, 500, 1000, GROWTH_TURNS].map(row);
}
