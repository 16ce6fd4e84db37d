import { statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { boundText } from "../../core/bounded-output.ts";
import { CLIError, configError, errorCode, UsageError } from "../../core/errors.ts";
import { ifExists, isExecutable } from "../../core/files.ts";
import { type JsonObject, own } from "../../core/formats/json.ts";
import { runProcess } from "../../core/process/run.ts";
import { type ToolCallContext, timeoutError } from "./call.ts";
import { type CliDefinition, DEFINITION_FILE } from "./definition.ts";
import { parseOutput, ToolText } from "./output.ts";
import { fill, fillArgument, parseTemplate } from "./template.ts";

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_ERROR_BYTES = 4000;

/** The file that a `binary` names. `advice` closes the error when there is none. */
export function findProgram(word: string, { folder, cwd, env }: ToolCallContext, advice = ""): string {
  const isPath = word.includes("/");
  const folders = isPath ? [folder] : (env.PATH ?? "").split(delimiter).filter(Boolean);
  const found = folders.map((each) => resolve(cwd, each, word)).find(isExecutable);
  if (found) return found;
  const problem = isPath ? "is not an executable file" : "is not installed, or not on PATH";
  throw new CLIError("NOT_FOUND", `'${word}' ${problem}. ${advice}`.trim());
}

/** The hint is only ever shown: it is a stranger's command. */
export function findBinary({ binary, install_hint }: CliDefinition, call: ToolCallContext): string {
  return findProgram(binary, call, install_hint && `To install it: ${install_hint}`);
}

function workingFolder({ cwd }: CliDefinition, call: ToolCallContext): string {
  const folder = resolve(call.cwd, cwd ?? ".");
  if (ifExists(() => statSync(folder).isDirectory())) return folder;
  throw configError(DEFINITION_FILE, `"cwd": there is no folder ${folder}.`);
}

/** The program was found, so the system's own words for these would mislead. */
function explainStart(error: unknown, program: string): unknown {
  if (errorCode(error) === "E2BIG")
    return new UsageError(`The input is too long for arguments. The tool needs a "stdin_template".`);
  if (errorCode(error) !== "NOT_FOUND") return error;
  const cause = "its #! line names no installed interpreter, or ends in a Windows line ending";
  return new CLIError("NOT_FOUND", `Cannot start ${program}: ${cause}.`);
}

interface Launch {
  /** What errors call the program. */
  label: string;
  argv: [string, ...string[]];
  input?: string;
  timeoutMs: number;
}

export async function launch(
  definition: CliDefinition,
  { label, argv, input, timeoutMs }: Launch,
  call: ToolCallContext,
) {
  const { env, signal, secrets } = call;
  const [stdout, stderr] = [new ToolText(), new ToolText()];
  const cwd = workingFolder(definition, call);
  const options = { cwd, env, signal, input, timeoutMs, onStdout: stdout.add, onStderr: stderr.add };
  const end = await runProcess(argv, options).catch((error) => {
    throw explainStart(error, argv[0]);
  });
  if (end.timedOut) throw timeoutError(`'${label}'`, timeoutMs);

  /** How it ended, and what it said. */
  function failure(): string {
    const how = end.signal ? `was ended by ${end.signal}` : `exited with code ${end.exitCode}`;
    const said = boundText(secrets.redactText(stderr.text().trim() || stdout.text().trim()), MAX_ERROR_BYTES);
    return `'${label}' ${how}${said ? `: ${said}` : "."}`;
  }
  return { exitCode: end.exitCode, stdout, stderr, failure };
}

export function argumentsOf(
  { args_template = [], input_schema }: CliDefinition,
  input: JsonObject,
): string[] {
  return args_template.flatMap((each) => fillArgument(parseTemplate(each, input_schema), input));
}

export async function callCli(definition: CliDefinition, input: JsonObject, call: ToolCallContext) {
  const { binary, input_schema, stdin_template, success_exit_codes = [0] } = definition;
  const args = argumentsOf(definition, input);
  if (args.some((argument) => argument.includes("\0")))
    throw new UsageError("An input holds a NUL character, which no argument can carry.");
  const { exitCode, stdout, stderr, failure } = await launch(
    definition,
    {
      label: binary,
      argv: [findBinary(definition, call), ...args],
      input: stdin_template && fill(parseTemplate(stdin_template, input_schema), input),
      timeoutMs: definition.timeout ?? DEFAULT_TIMEOUT_MS,
    },
    call,
  );
  if (exitCode === null || !success_exit_codes.includes(exitCode)) {
    const message = own(definition.exit_code_map, `${exitCode}`) ?? failure();
    throw new CLIError("TOOL_FAILED", message, { details: { exitCode } });
  }
  return { stdout: parseOutput(stdout, definition, call.secrets), stderr: stderr.text() };
}
