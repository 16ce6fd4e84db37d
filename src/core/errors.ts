import { asObject, isObject, type JsonObject } from "./formats/json.ts";

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  needsPerson: 3,
  unauthenticated: 4,
  timedOut: 5,
  denied: 126,
  noRuntime: 127,
  interrupted: 130,
} as const;

const EXIT_BY_CODE = new Map<string, number>([
  ["USAGE", EXIT.usage],
  ["TTY_REQUIRED", EXIT.usage],
  ["INVALID_CONFIG", EXIT.usage],
  ["APPROVAL_REQUIRED", EXIT.needsPerson],
  ["PRODUCTION_CONFIRMATION_REQUIRED", EXIT.needsPerson],
  ["TRUST_REQUIRED", EXIT.needsPerson],
  ["UNAUTHENTICATED", EXIT.unauthenticated],
  ["TIMEOUT", EXIT.timedOut],
  ["PERMISSION_DENIED", EXIT.denied],
  ["NO_RUNTIME", EXIT.noRuntime],
  ["INTERRUPTED", EXIT.interrupted],
]);

export interface ErrorExtras {
  /** An exact, runnable command. */
  retry?: string;
  /** What a calling agent should do next. */
  agent?: string;
  /** Facts for a program, such as an upstream `status` and `body`. */
  details?: JsonObject;
  /** By default it follows from the code, and is 1 for codes of your own. */
  exitCode?: number;
  /** The error that led to this one. A handler's caller is shown its message and code. */
  cause?: unknown;
}

export interface ErrorEnvelope {
  error: { code: string; message: string } & Omit<ErrorExtras, "exitCode" | "cause">;
}

// A program file may bring its own copy of this module, so `instanceof` cannot recognise its errors.
const BRAND = Symbol.for("belay.error");

/** A failure with a stable upper-case code, and a message that names the cause and what to try. */
export class CLIError extends Error {
  readonly [BRAND] = true;
  readonly code: string;
  readonly exitCode: number;
  readonly retry?: string;
  readonly agent?: string;
  readonly details?: JsonObject;

  constructor(code: string, message: string, extras: ErrorExtras = {}) {
    super(message, extras.cause === undefined ? undefined : { cause: extras.cause });
    this.code = code;
    this.exitCode = extras.exitCode ?? EXIT_BY_CODE.get(code) ?? EXIT.failed;
    this.retry = extras.retry;
    this.agent = extras.agent;
    this.details = extras.details;
  }
}

/** The caller's line is wrong. Exits 2, and the message is printed as it is. */
export class UsageError extends CLIError {
  constructor(message: string, extras?: ErrorExtras) {
    super("USAGE", message, extras);
  }
}

/** `where` is a file, with its line or field if known. */
export function configError(where: string, problem: string): CLIError {
  return new CLIError("INVALID_CONFIG", `${where}: ${problem}`);
}

export function isCLIError(value: unknown): value is CLIError {
  return value instanceof Error && BRAND in value;
}

/** The same failure with some parts replaced. Details are merged. */
export function amend(error: CLIError, changes: ErrorExtras & { message?: string }): CLIError {
  const details = error.details || changes.details ? { ...error.details, ...changes.details } : undefined;
  return new CLIError(error.code, changes.message ?? error.message, {
    ...error,
    cause: error.cause,
    ...changes,
    details,
  });
}

/** Readable text for anything that can be thrown. */
export function messageOf(thrown: unknown): string {
  if (!isObject(thrown)) return typeof thrown === "string" ? thrown : String(JSON.stringify(thrown));
  // An Error built around an object has already lost it; its fields are all that is left.
  const { message } = thrown;
  if (typeof message === "string" && message && !message.includes("[object Object]")) return message;
  if (thrown instanceof AggregateError) return messageOf(thrown.errors[0]);
  const { inspect } = process.getBuiltinModule("node:util");
  const fields = Object.keys(thrown).length ? inspect({ ...thrown }, { breakLength: Infinity }) : "";
  return fields || "failed without a readable message";
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(thrown: unknown): string | undefined {
  return isObject(thrown) && typeof thrown.code === "string" ? thrown.code : undefined;
}

/** HTTP clients put the status and body on the error or on its `response`, under a few usual names. */
function upstreamDetails(thrown: unknown): JsonObject | undefined {
  if (!isObject(thrown)) return undefined;
  const response = asObject(thrown.response);
  const status = thrown.status ?? thrown.statusCode ?? response.status;
  if (typeof status !== "number") return undefined;
  return { status, body: thrown.body ?? response.data ?? thrown.error };
}

/** The system's own words hide these causes: a folder that cannot be made is even reported as missing. */
export function storageProblem(thrown: unknown): string | undefined {
  if (!isObject(thrown) || typeof thrown.syscall !== "string") return undefined;
  const { code, syscall, path } = thrown;
  const what = typeof path === "string" ? `Cannot write ${path}` : "Cannot write";
  if (code === "ENOSPC" || code === "EDQUOT") return `${what}: the disk is full (${code}).`;
  const isReadOnly = code === "EROFS" || (syscall === "mkdir" && (code === "ENOENT" || code === "EACCES"));
  return isReadOnly ? `${what}: its folder is read-only or missing (${code}).` : undefined;
}

export function toCLIError(thrown: unknown): CLIError {
  if (isCLIError(thrown)) return thrown;
  const details = upstreamDetails(thrown);
  return new CLIError(details ? "UPSTREAM_ERROR" : "FAILED", storageProblem(thrown) ?? messageOf(thrown), {
    details,
  });
}

export function toEnvelope({ code, message, retry, agent, details }: CLIError): ErrorEnvelope {
  return { error: { code, message, retry, agent, details } };
}
