import { untilAborted } from "../../core/abort.ts";
import { BoundedOutput } from "../../core/bounded-output.ts";
import { messageOf } from "../../core/errors.ts";
import { entryAt, realPath } from "../../core/files.ts";
import { tempFolder } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import { packageFile } from "../../core/package.ts";
import { finishBeforeExit } from "../../core/process/last-work.ts";
import { createQueue } from "../../core/queue.ts";
import { describeWidening, type Widening } from "../../gate/action.ts";
import { type Decision, deny } from "../../gate/policy.ts";
import { bashCommand } from "../host.ts";
import { serverProcess } from "../server-process.ts";
import type { AgentWorkspace, LineEnd, ServerProcess, ShellOptions } from "../workspace.ts";
import { openBubblewrap } from "./bubblewrap.ts";
import { cacheFolders, movedCaches } from "./caches.ts";
import type { Confinement, Enclosure } from "./confinement.ts";
import { Guard, type Occasion } from "./guard.ts";
import { loopbackPort, Network } from "./network.ts";
import { type Obstacle, obstaclesTo } from "./obstacles.ts";
import { hostSockets } from "./ports.ts";
import { Runner } from "./runner.ts";
import { openSeatbelt } from "./seatbelt.ts";
import { SEARCHED_BYTES } from "./symptoms.ts";
import { SandboxTemp } from "./temp.ts";
import { accessOf, pathsWith, type View } from "./view.ts";

/** A line that tries many hosts is told of only so many things, and a person is asked about only so many. */
const MAX_NOTES = 10;

const EXIT_GRACE_MS = 3000;

const MAX_RUNNER_STARTS = 20;

/** After such a line even a large project is searched at once. */
const MAKES_REPOSITORY = /\b(init|clone|worktree|submodule)\b|\.git\b/;

const REMEDIES: Record<Widening["kind"], string> = {
  host: 'add it to "sandbox.allowedHosts" in their settings',
  write: 'add it to "sandbox.allowWrite" in their settings',
  sockets: "allow it when asked in the interface",
};

export interface SandboxSite {
  /** The system's program: `bwrap` or `sandbox-exec`. */
  program: string;
  /** What lines start with. */
  env: Env;
  warn(message: string): void;
}

interface OpenLine {
  widen: ShellOptions["widen"];
  /** One for each thing that it has asked for. */
  answers: Map<string, Promise<Decision>>;
  notes: Set<string>;
}

interface Session {
  enclosure: Enclosure;
  runner: Runner;
  view: View;
  /** Changes whenever the runner's mounts no longer fit the files. */
  stamp: string;
}

/** A file that is replaced outside the sandbox loses its mount inside, so which file it is counts too. */
function identityOf(path: string): string {
  const entry = entryAt(path);
  return `${entry?.ino} ${entry?.birthtimeMs || entry?.ctimeMs}`;
}

function refusalOf(widening: Widening, { reason }: Decision): string {
  const remedy = `The user can ${REMEDIES[widening.kind]}, or run commands without it by --sandbox host.`;
  return `Commands may not ${describeWidening(widening)}: ${reason}. Do not work around this. ${remedy}`;
}

/** One sandbox, which lasts for a run. Lines share its processes, its network and its temporary files. */
export class Sandbox {
  readonly temp: SandboxTemp;
  readonly guard: Guard;
  readonly network: Network;
  readonly #inTurn = createQueue();
  readonly #lines = new Map<number, OpenLine>();
  /** What happened between lines, for the next one to tell. */
  readonly #news = new Set<string>();
  /** Those that may be alive: the session's, and the retired ones. */
  #runners: Runner[] = [];
  #enclosure: Enclosure | undefined;
  #session: Session | undefined;
  #count = 0;
  #allowsSockets = false;
  #isClosed = false;

  private constructor(
    readonly confinement: Confinement,
    readonly site: SandboxSite,
  ) {
    const { env, warn } = site;
    const judge = (host: string, line: number) => this.#judgeHost(host, line);
    this.network = new Network([...confinement.hosts], confinement.relaySocket, env, judge);
    // Below macOS's own long TMPDIR, the sockets that commands make would pass the limit of 104 bytes.
    this.temp = new SandboxTemp(tempFolder(process.platform === "darwin" ? {} : env));
    this.guard = new Guard(confinement, this.temp.path, env, warn);
    const programs = [process.execPath, packageFile()];
    for (const path of [confinement.home, ...programs]) this.temp.lendHolderOf(path);
    this.temp.lendNamedIn(Object.values(env).join(" "));
  }

  /** Throws, with the reason, unless a runner really starts in it. */
  static async start(confinement: Confinement, site: SandboxSite): Promise<Sandbox> {
    const sandbox = new Sandbox(confinement, site);
    await sandbox.#ready().catch(async (error) => {
      await sandbox.close();
      throw error;
    });
    return sandbox;
  }

  /** The files as a line would see them now. */
  view(): View {
    return this.guard.view(
      this.#enclosure?.copies ?? [],
      this.#allowsSockets ? hostSockets().map((path) => realPath(path)) : [],
    );
  }

  async shell(
    line: string,
    from: Pick<AgentWorkspace, "cwd" | "env">,
    options: ShellOptions,
  ): Promise<LineEnd> {
    const { signal, widen, onOutput } = options;
    // The socket's folder has the shims too, and is made only with the first line.
    this.temp.lendHolderOf(this.confinement.relaySocket);
    this.temp.lendNamedIn(line);
    const session = await untilAborted(this.#ready(), signal).catch((error) => {
      signal.throwIfAborted();
      throw new Error(`Nothing ran, because the sandbox could not be set up: ${messageOf(error)}.`);
    });
    const number = ++this.#count;
    const open: OpenLine = { widen, answers: new Map(), notes: new Set() };
    const env = { ...from.env, ...this.#variables(session.enclosure, number), ...options.env };
    const output = new BoundedOutput(SEARCHED_BYTES);
    const watch = (chunk: Buffer) => {
      output.add(chunk);
      onOutput(chunk);
    };
    this.#lines.set(number, open);
    const request = { ...bashCommand(line, env), cwd: from.cwd };
    const running = this.guard.during(() => session.runner.run(request, { ...options, onOutput: watch }));
    const end = await this.#reviewedAfter(running, line, signal).finally(() => this.#lines.delete(number));

    // A program may give up on a host while the person is still deciding.
    await untilAborted(Promise.all(open.answers.values()), signal);
    if (!end.timedOut && !options.kill?.aborted) {
      const ended = {
        line,
        cwd: from.cwd,
        worksIn: [...new Set(options.worksIn)],
        output: output.text(),
        hasFailed: end.exitCode !== 0,
      };
      const around = { ...session, guard: this.guard, temp: this.temp, allowsSockets: this.#allowsSockets };
      for (const obstacle of obstaclesTo(ended, around)) await this.#raise(obstacle, open);
    }
    const ports = (await session.enclosure.portNotes?.()) ?? [];
    const notes = [...open.notes, ...this.#news, ...ports, ...this.temp.noteOn(line)];
    this.#news.clear();
    const more = notes.length > MAX_NOTES ? [`There were ${notes.length - MAX_NOTES} more such notes.`] : [];
    return { ...end, notes: [...notes.slice(0, MAX_NOTES), ...more].map((note) => `[Sandbox: ${note}]`) };
  }

  /** A server is confined as a background job is. */
  startServer(argv: string[], cwd: string, from: Env): ServerProcess {
    for (const word of argv) this.temp.lendHolderOf(word);
    return serverProcess(async ({ input, onStdout, onStderr, ...stops }) => {
      const { enclosure, runner } = await this.#ready();
      const env = { ...from, ...this.#variables(enclosure, ++this.#count), PWD: cwd };
      const options = { ...stops, keyboard: input, onOutput: onStdout };
      return runner.run({ argv, cwd, env, isServer: true }, options, onStderr);
    });
  }

  /** Ends every job. */
  close(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#isClosed) return;
      this.#isClosed = true;
      this.network.close();
      for (const runner of this.#runners) runner.dismiss();
      await this.#enclosure?.close();
      if (this.#count > 0) await this.#review({ isThorough: true });
      this.temp.remove();
    });
  }

  #variables({ proxyPort, copies }: Enclosure, line: number): Env {
    const { path } = this.temp;
    return {
      TMPDIR: path,
      ...(copies.length === 0 && movedCaches(path)),
      ...this.network.variables(proxyPort, line),
    };
  }

  async #review(occasion: Occasion = {}): Promise<void> {
    for (const note of await this.guard.review(occasion)) this.#news.add(note);
  }

  /** What an interrupted line has done is undone too, before Belay exits. */
  #reviewedAfter<Result>(running: Promise<Result>, line: string, signal: AbortSignal): Promise<Result> {
    const occasion = { isAfterLine: true, isThorough: MAKES_REPOSITORY.test(line) };
    const done = running.finally(() => this.#inTurn(() => this.#review(occasion)));
    const holdExit = () => finishBeforeExit(untilAborted(done, AbortSignal.timeout(EXIT_GRACE_MS)));
    signal.addEventListener("abort", holdExit);
    return done.finally(() => signal.removeEventListener("abort", holdExit));
  }

  /** A runner whose mounts fit the files as they are now. Jobs that an earlier one started go on beside it. */
  #ready(): Promise<Session> {
    return this.#inTurn(async () => {
      if (this.#isClosed) throw new Error("its run has ended");
      const [enclosure] = await Promise.all([this.#enclose(), this.#review()]);
      await this.#reachHostPorts();
      return this.#sessionIn(enclosure);
    });
  }

  async #sessionIn(enclosure: Enclosure, attempt = 1): Promise<Session> {
    const view = this.view();
    if (accessOf("/tmp", view) === "writable") this.temp.replacesTmp = false;
    for (const path of view.keys()) this.temp.lendHolderOf(path);
    const stamp = this.#stampOf(view);
    const last = this.#session;
    if (last?.stamp === stamp && last.enclosure === enclosure && last.runner.isAlive) return last;
    let runner: Runner;
    try {
      runner = await Runner.connect(
        await enclosure.startRunner({ view, allowsSockets: this.#allowsSockets }),
      );
    } catch (error) {
      // Nothing can be mounted over a path that has just gone, as other programs' sockets often do.
      if (attempt === MAX_RUNNER_STARTS || this.#stampOf(view) === stamp) throw error;
      return this.#sessionIn(enclosure, attempt + 1);
    }
    last?.runner.retire();
    this.#runners = [...this.#runners.filter(({ isAlive }) => isAlive), runner];
    this.#session = { enclosure, runner, view, stamp };
    return this.#session;
  }

  /** Changes with whatever a runner's mounts depend on. */
  #stampOf(view: View): string {
    const guarded = [...pathsWith(view, "readOnly", "hidden", "emptied"), ...this.temp.lent];
    return JSON.stringify([[...view], guarded.map(identityOf), this.#allowsSockets]);
  }

  async #enclose(): Promise<Enclosure> {
    if (this.#enclosure?.isAlive) return this.#enclosure;
    if (this.#enclosure)
      this.#news.add("It had been killed, with its background jobs, and has started again.");
    await this.#enclosure?.close();
    this.#enclosure = await this.#openEnclosure();
    return this.#enclosure;
  }

  #openEnclosure(): Promise<Enclosure> {
    const { program, env, warn } = this.site;
    const { temp, network, guard } = this;
    if (process.platform === "darwin")
      return openSeatbelt({ program, temp, proxy: network.proxy, caches: [], warn });
    const caches = cacheFolders(this.confinement, [...guard.writable, temp.folder, program], env);
    return openBubblewrap({ program, temp, proxy: network.proxy, caches, warn });
  }

  async #reachHostPorts(): Promise<void> {
    await this.#enclosure?.reachHostPorts?.(this.network.hosts.flatMap((host) => loopbackPort(host) ?? []));
  }

  /** The connection waits for the answer, so after a yes the line simply goes on. */
  async #judgeHost(host: string, number: number): Promise<boolean> {
    const line = this.#lines.get(number);
    const widening: Widening = { kind: "host", host };
    if (!line) {
      const advice = "To ask for it, reach that host from a command in the foreground.";
      if (this.#news.size < MAX_NOTES) this.#news.add(`A background job could not reach ${host}. ${advice}`);
      return false;
    }
    return (await this.#ask(widening, line)).verdict === "allow";
  }

  async #raise({ explanation, widening, prepare }: Obstacle, line: OpenLine): Promise<void> {
    line.notes.add(explanation);
    if (!widening || (await this.#ask(widening, line, prepare)).verdict !== "allow") return;
    line.notes.add("The line was not run again. Repeat the part that failed.");
  }

  #ask(widening: Widening, line: OpenLine, prepare?: () => void): Promise<Decision> {
    const what = describeWidening(widening);
    const decide = async () => {
      const decision = await (line.widen?.(widening) ?? deny("nobody can be asked"));
      if (decision.verdict !== "allow") return decision;
      prepare?.();
      await this.#widen(widening);
      return decision;
    };
    const tell = (decision: Decision) => {
      const isAllowed = decision.verdict === "allow";
      line.notes.add(isAllowed ? `The user now lets commands ${what}.` : refusalOf(widening, decision));
      return decision;
    };
    const asked = line.answers.get(what);
    if (asked) return asked;
    if (line.answers.size >= MAX_NOTES) return Promise.resolve(deny("this line has asked for too much"));
    const answer = decide()
      .catch((error) => deny(messageOf(error)))
      .then(tell);
    line.answers.set(what, answer);
    return answer;
  }

  async #widen(widening: Widening): Promise<void> {
    if (widening.kind === "sockets") this.#allowsSockets = true;
    if (widening.kind === "write") await this.#inTurn(() => this.guard.open(widening.path));
    if (widening.kind !== "host") return;
    this.network.hosts.push(widening.host);
    await this.#reachHostPorts();
  }
}
