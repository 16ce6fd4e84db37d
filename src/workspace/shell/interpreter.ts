import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { CommandNode, ExecResult, PipelineNode, ScriptNode, StatementNode } from "just-bash";
import { parse, stdoutKind } from "just-bash";
import { toCLIError } from "../../core/errors.ts";
import { shellLine } from "../../core/text.ts";
import { applyLimit } from "../../program/limits.ts";
import { renderError } from "../../program/output.ts";
import { FileError } from "../resources/resource.ts";
import { Bounds } from "../virtual/bounds.ts";
import type { VirtualLine } from "../virtual/line.ts";
import { mountOf } from "../virtual/mounts.ts";
import { MAX_BUSY_MS } from "../virtual/tree.ts";
import { holdsBytes, toBytes, toText, withByteEscapes } from "./bytes.ts";
import { type Starting, toResult } from "./commands.ts";
import type { Failures } from "./failures.ts";
import type { CommandCall, Interpreter, InterpreterState, LimitError } from "./internals.ts";
import { decodingVariables, readsBytes } from "./readers.ts";

/** What the interpreters of one line share. `bash -c`, `xargs` and their like each start another. */
export interface SharedShell {
  readonly line: VirtualLine;
  readonly failures: Failures;
  starting?: Starting;
  /** What `/dev/stdin` holds for the running command, one character to a byte. */
  input: string;
  /** The variables that the next interpreter to start has been given. */
  inherited?: string[];
  busySince: number;
  /** How many of the running commands have a pipe into them. */
  pipesIn: number;
  isOverLimit: boolean;
  /** Called before each interpreter runs. */
  adopt(state: InterpreterState): void;
}

function asText(result: ExecResult): ExecResult {
  if (stdoutKind(result) !== "bytes") return result;
  const stdout = toText(Buffer.from(result.stdout, "latin1"));
  return { ...result, stdout, stdoutKind: "text", stdoutEncoding: undefined };
}

function forPipe(result: ExecResult): ExecResult {
  if (!holdsBytes(result.stdout)) return result;
  const stdout = toBytes(result.stdout).toString("latin1");
  // What was counted was the longer, escaped form.
  return { ...result, stdout, stdoutKind: "bytes", internalOutputAccounting: undefined };
}

/** just-bash's interpreter, with the gate before each command, bytes kept whole, and a way to stop it anywhere. */
export function extendInterpreter(
  Base: typeof Interpreter,
  Limit: typeof LimitError,
  shell: SharedShell,
): typeof Interpreter {
  const { line, failures } = shell;
  const { mounts, policies, installs, secrets } = line.core;
  const hasCommandHooks = policies.some((policy) => policy.command);
  const mayHaveLimits = hasCommandHooks || mounts.some((mount) => mount.limits);
  const afterPipe = new WeakSet<CommandNode>();
  const tested = new WeakSet<PipelineNode>();

  /** just-bash's own error for an abort drops all that the line has printed. */
  class Stopped extends Limit {
    override name = "Stopped";
    override stderr = "";
  }

  return class extends Base {
    constructor(options: unknown, state: InterpreterState) {
      shell.adopt(state);
      if (shell.inherited) state.exportedVars = new Set(shell.inherited);
      super(options, state);
      this.#passOnVariables();
    }

    /** just-bash would start what `timeout`, `find` or `$(( $(…) ))` runs from the variables with which the line began. */
    #passOnVariables(): void {
      const { execFn } = this.ctx;
      this.ctx.execFn = (script, options, ...rest) => {
        // Only a command gives a folder. Arithmetic does not, and its substitution is a subshell, with `set -e` off.
        if (options?.cwd === undefined) return this.executeScript(parse(`! ( ${script}\n)`));
        const env = options.env ?? this.buildExportedEnv();
        shell.inherited = Object.keys(env).filter((name) => /^[A-Za-z_]/.test(name));
        return execFn(script, options.env ? options : { ...options, env, replaceEnv: true }, ...rest);
      };
    }

    override executeScript(node: ScriptNode): Promise<ExecResult> {
      return super.executeScript(node).catch((error) => {
        shell.isOverLimit ||= error?.name === "ExecutionLimitError";
        throw error;
      });
    }

    override async executeStatement(node: StatementNode): Promise<ExecResult> {
      this.#stopIfAborted();
      for (const pipeline of node.pipelines.slice(0, -1)) tested.add(pipeline);
      return super.executeStatement(node);
    }

    override async executePipeline(node: PipelineNode): Promise<ExecResult> {
      for (const command of node.commands.slice(1)) afterPipe.add(command);
      const { state } = this.ctx;
      const { inCondition } = state;
      // `set -e` is off within all that `||`, `&&` or `!` tests. just-bash knows that only of `if` and `while`.
      state.inCondition ||= node.negated || tested.has(node);
      try {
        return asText(await super.executePipeline(node));
      } finally {
        state.inCondition = inCondition;
      }
    }

    override async executeCommand(
      node: CommandNode,
      stdin: string,
      ownsStdin?: boolean,
    ): Promise<ExecResult> {
      if (performance.now() - shell.busySince > MAX_BUSY_MS) {
        await setImmediate();
        shell.busySince = performance.now();
      }
      // just-bash looks only between statements, which would let an `|| fallback` run.
      this.#stopIfAborted();
      const piped = Number(afterPipe.has(node));
      const outerInput = shell.input;
      shell.pipesIn += piped;
      this.#takeInput(stdin);
      try {
        return forPipe(failures.explain("bash", await super.executeCommand(node, stdin, ownsStdin)));
      } catch (error) {
        if (!(error instanceof Stopped)) this.#stopIfAborted();
        return failures.fail(error);
      } finally {
        shell.pipesIn -= piped;
        shell.input = outerInput;
      }
    }

    override async executeUserScript(path: string, args: string[], stdin?: string): Promise<ExecResult> {
      const real = await line.files.realPath(resolve(this.ctx.state.cwd, path));
      if (mountOf(mounts, real)?.mode === "exec") return super.executeUserScript(path, args, stdin);
      throw line.refuse("command", path, "its mount's mode is not exec");
    }

    override async runCommand(...[name, args, ...rest]: CommandCall): Promise<ExecResult> {
      this.#stopIfAborted();
      const { state } = this.ctx;
      const outer = state.signal;
      // A command has a file in /bin too, and limits and policies must know it under that name.
      const plainName = resolve(state.cwd, name).match(/^(?:\/usr)?\/bin\/([^/]+)$/)?.[1] ?? name;
      const bounds = new Bounds(plainName, outer ?? line.signal, mayHaveLimits);
      line.running.push(bounds);
      state.signal = bounds.signal;
      this.#takeInput(rest[1]);
      try {
        const result = await this.#runAllowed(plainName, [name, withByteEscapes(plainName, args), ...rest]);
        return this.#bounded(failures.explain(plainName, asText(result)), bounds, args);
      } catch (error) {
        if (bounds.timeout && !outer?.aborted) return this.#failed(bounds.timeout, plainName, args);
        if (error instanceof FileError) return failures.fail(error);
        throw error;
      } finally {
        state.signal = outer;
        line.running.splice(line.running.lastIndexOf(bounds), 1);
        bounds.end();
      }
    }

    async #runAllowed(plainName: string, call: CommandCall): Promise<ExecResult> {
      const { state } = this.ctx;
      const [name, args, , , skipsFunctions, , , isRedirected = false] = call;
      const isFunction = !skipsFunctions && state.functions.has(name);
      // A program comes to the policies once its verbs are known.
      if (hasCommandHooks && (isFunction || !installs.has(plainName))) {
        const kind = isFunction ? "function" : "shell";
        const decision = await line.consult({ kind, name: plainName, verbs: [], args, cwd: state.cwd });
        const words = shellLine([name, ...args]);
        await line.settle(decision, "command", words, `\`${words}\``);
      }
      shell.starting = { state, hasInput: isRedirected || shell.pipesIn > 0 };
      const run = () => super.runCommand(...call);
      return !isFunction && readsBytes(state, call) ? decodingVariables(state, args, run) : run();
    }

    #bounded(result: ExecResult, { name, limit, timeout }: Bounds, args: string[]): ExecResult {
      if (timeout) return this.#failed(timeout, name, args);
      if (!limit) return result;
      const output = {
        ...result,
        stdout: holdsBytes(result.stdout) ? toBytes(result.stdout) : result.stdout,
      };
      try {
        return toResult(applyLimit(output, limit, name, installs.has(name) && args.includes("--json")));
      } catch (error) {
        return this.#failed(error, name, args);
      }
    }

    #failed(error: unknown, name: string, args: string[]): ExecResult {
      const json = installs.has(name) && args.includes("--json");
      return toResult(renderError(toCLIError(error), name, { json, secrets }));
    }

    #takeInput(stdin: string): void {
      shell.input = stdin || (this.ctx.state.groupStdin ?? "");
    }

    #stopIfAborted(): void {
      if (this.ctx.state.signal?.aborted) throw new Stopped("stopped");
    }
  };
}
