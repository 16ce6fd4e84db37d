import { UsageError } from "../core/errors.ts";
import { decodeText } from "../core/files.ts";
import type { CLIInvocation } from "../program/invocation.ts";

const MAX_SECRET_KIB = 64;

/** The secret on standard input, without the line ending that came with it. */
export function pipedSecret({ stdin }: Pick<CLIInvocation, "stdin">): string | undefined {
  if (!stdin) return undefined;
  if (stdin.length > MAX_SECRET_KIB * 1024)
    throw new UsageError(
      `Standard input is over the limit of ${MAX_SECRET_KIB} KiB. Pipe in only the secret.`,
    );
  const text = decodeText(stdin).trim();
  if (/[\0\ufffd]/.test(text))
    throw new UsageError("Standard input is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.");
  return text || undefined;
}

/** The secret that a person types, unseen. Undefined if nobody is there, or they give none. */
export async function typedSecret({ terminal }: Pick<CLIInvocation, "terminal">, what: string) {
  return (await terminal?.ask(`${what} (hidden): `, { secret: true }))?.trim() || undefined;
}
