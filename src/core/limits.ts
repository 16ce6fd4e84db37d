// The limits that several inputs share. docs/limits.md lists these and all the others.

import { CLIError, UsageError } from "./errors.ts";

export const MIB = 2 ** 20;

export const DAY_MS = 86_400_000;

/** One line or event of a protocol. */
export const MAX_MESSAGE_BYTES = 32 * MIB;

/** `JSON.parse` takes any depth, but whatever then copies, checks or prints the value would run out of stack. */
export const MAX_NESTING = 256;

export const TOO_DEEP = `is nested over the limit of ${MAX_NESTING} levels`;

export const overLimit = (maxBytes: number): string =>
  `is over the limit of ${maxBytes % MIB ? `${maxBytes} bytes` : `${maxBytes / MIB} MiB`}`;

export const tooLarge = (subject: string, maxBytes: number): CLIError =>
  new CLIError("TOO_LARGE", `${subject} ${overLimit(maxBytes)}.`);

/** Whether lists and objects nest more than `levels` deep, as they do in a value that contains itself. */
export function isTooDeep(value: unknown, levels = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isTooDeep(item, levels - 1));
}

/** Passes on a value that came from outside, unless it is too deep. `subject` begins the error's sentence. */
export function checkNesting<Value>(value: Value, subject: string): Value {
  if (isTooDeep(value)) throw new CLIError("TOO_LARGE", `${subject} ${TOO_DEEP}.`);
  return value;
}

/** How many redirects one request follows. */
export const MAX_REDIRECTS = 5;

/** Refuses a flag's number that is below `least`. A flag that was not given passes. */
export function checkAtLeast(flag: string, value: number | undefined, least: number): void {
  if (value !== undefined && value < least)
    throw new UsageError(`${flag} must be ${least} or more, not ${value}.`);
}
