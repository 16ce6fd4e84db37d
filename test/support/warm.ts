import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, ftruncateSync, mkdtempSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

const MAX_IDLE = 4;

/** Node and its libraries read these once, as a process starts. */
const READ_AT_START = /^(NODE_|UV_|SSL_|OPENSSL_|LD_|LC_|LANG$|TZ$)/;

/** A file with no name, to which a process appends. */
function outputFile(): number {
  const folder = mkdtempSync(join(tmpdir(), "belay-output-"));
  const file = openSync(join(folder, "output"), "a+");
  rmSync(folder, { recursive: true });
  return file;
}

function takeText(file: number): string {
  const bytes = Buffer.alloc(fstatSync(file).size);
  readSync(file, bytes, 0, bytes.length, 0);
  ftruncateSync(file);
  return bytes.toString();
}

/** A process that runs the executable for one command line after another: warm-process.cjs. */
class WarmProcess {
  readonly #stdout = outputFile();
  readonly #stderr = outputFile();
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown[]>;

  constructor(executable: string) {
    this.#child = spawn(process.execPath, [join(import.meta.dirname, "warm-process.cjs"), executable], {
      env: {},
      stdio: ["ignore", this.#stdout, this.#stderr, "ipc"],
    });
    this.#ended = once(this.#child, "exit");
  }

  get isAlive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  async run(request: object) {
    this.#child.send(request);
    const reported = once(this.#child, "message").then(([{ exitCode }]) => [exitCode, null]);
    const [exitCode, signal] = await Promise.race([reported, this.#ended]);
    return { stdout: takeText(this.#stdout), stderr: takeText(this.#stderr), exitCode, signal };
  }

  kill(): void {
    this.#child.kill("SIGKILL");
  }

  dispose(): void {
    this.kill();
    closeSync(this.#stdout);
    closeSync(this.#stderr);
  }
}

const idle: WarmProcess[] = [];

/** Whether a run with this environment does in a warm process what it would in a new one. BELAY_TEST_COLD says no to all. */
export const canRunWarm = (env: object): boolean =>
  !process.env.BELAY_TEST_COLD && !Object.keys(env).some((name) => READ_AT_START.test(name));

/** Runs the executable to its end in a process that earlier runs have warmed. Its input is empty, and its output goes to files. */
export async function runWarm(executable: string, args: string[], { cwd, env }) {
  const warm = idle.pop() ?? new WarmProcess(executable);
  let isDone = false;
  onTestFinished(() => void (isDone || warm.kill()));
  const result = await warm.run({ args, cwd, env });
  isDone = true;
  if (warm.isAlive && idle.length < MAX_IDLE) idle.push(warm);
  else warm.dispose();
  return result;
}
