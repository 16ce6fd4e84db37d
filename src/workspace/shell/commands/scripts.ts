// `python3` and `js`, on the runtimes of script programs.

import { RUNTIMES } from "../../runtimes/table.ts";
import { type Call, type Command, CommandError } from "../call.ts";
import { parseOptions } from "../options.ts";
import { printOutput } from "../perform.ts";

interface Script {
  source: string;
  head: string;
  args: readonly string[];
}

async function runScript(call: Call, runtime: string, { source, head, args }: Script): Promise<number> {
  const { limits, host } = call.line.core;
  const run = await RUNTIMES[runtime]?.load();
  if (!run) throw new CommandError(`there is no runtime '${runtime}'`);
  const stdin = await call.readAllInput();
  // A script that is run for each line of a loop must not use up the loop's input.
  if (!/stdin|\binput\b|std\.in\b|open\(0/.test(source)) call.input.unread(stdin);
  const result = await run({
    source: source.replace(/^\ufeff/, ""),
    head,
    args,
    stdin,
    host,
    env: call.env,
    cwd: call.cwd,
    files: call.files,
    signal: call.signal,
    limits: {
      timeoutMs: limits.scriptSeconds * 1000,
      memoryBytes: limits.scriptMemoryBytes,
      outputBytes: limits.scriptOutputBytes,
    },
  });
  return printOutput(call.launch, result);
}

const sourceIn = async (call: Call, name: string) => String(await call.read(name));

/** The runtime keeps a program from importing the caller's files. Here the caller is the author, so Python's own way holds. */
const pythonOpening = (name: string, folder: string) =>
  `import os, sys; sys.argv[0] = ${JSON.stringify(name)}; sys.path.insert(0, ${folder})`;

/** Runs code as the main module, under the name that its errors should show. */
function pythonMain(code: string, name: string, shown: string, folder: string): string {
  const [text, file] = [code.replace(/^\ufeff/, ""), shown].map((each) => JSON.stringify(each));
  return `${pythonOpening(name, folder)}
import linecache, traceback
code = ${text}
linecache.cache[${file}] = (len(code), None, code.splitlines(True), ${file})
sys.excepthook = lambda kind, error, trace: traceback.print_exception(kind, error, trace and trace.tb_next and trace.tb_next.tb_next and trace.tb_next.tb_next.tb_next)
main = sys.modules["__main__"] = type(sys)("__main__")
${name === shown ? `main.__file__ = ${file}` : ""}
exec(compile(code, ${file}, "exec"), main.__dict__)
`;
}

async function pythonScript(call: Call): Promise<Script> {
  // After `-c CODE` or `-m MODULE`, every word is the script's.
  const words = [...call.args];
  while (/^-[uBIEsSq]+$/.test(words[0] ?? "")) words.shift();
  const [first = "-", ...rest] = words;
  const [, flag, joined] = /^-([cm])(.*)$/s.exec(first) ?? [];
  const value = flag && (joined || rest.shift());
  const script = (source: string) => ({ source, head: call.name, args: rest });
  if (first === "-V" || first === "--version")
    return script('import sys; print("Python", sys.version.split()[0])');
  if (flag && value === undefined) throw new CommandError(`option '-${flag}' requires an argument`);
  if (flag === "c") return script(pythonMain(value ?? "", "-c", "<string>", '""'));
  if (flag === "m")
    return script(
      `${pythonOpening("-m", '""')}\nimport runpy\nrunpy._run_module_as_main(${JSON.stringify(value)})  # It may read stdin.`,
    );
  if (first === "-") return script(pythonMain(await sourceIn(call, first), "-", "<stdin>", '""'));
  if (first.startsWith("-")) throw new CommandError(`unsupported option '${first}'`);
  return script(
    pythonMain(await sourceIn(call, first), first, first, "os.path.dirname(os.path.abspath(sys.argv[0]))"),
  );
}

export const python: Command = {
  failureStatus: 2,
  usage: "[-c CODE | -m MODULE | FILE | -] [ARG]...",
  run: async (call) => runScript(call, "wasi", await pythonScript(call)),
};

export const js: Command = {
  failureStatus: 2,
  usage:
    "[-e CODE | FILE | -] [ARG]...\nThis is QuickJS, with the globals std, os and scriptArgs. It is not Node.",
  async run(call) {
    const options = parseOptions(call.args, "e|eval=", true);
    const code = options.get("e");
    const head = code === undefined ? (options.operands.shift() ?? "-") : call.name;
    return runScript(call, "quickjs", {
      source: code ?? (await sourceIn(call, head)),
      head,
      args: options.operands,
    });
  },
};
