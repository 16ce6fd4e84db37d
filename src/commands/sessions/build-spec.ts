import { join } from "node:path";
import { secretsAround } from "../../auth/surroundings.ts";
import { boundText } from "../../core/bounded-output.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { secretScrubber } from "../../core/secret-patterns.ts";
import { changeFile } from "../../core/storage/change-file.ts";
import { cut, kebabCase, printable } from "../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { placeOf } from "../../project/place.ts";
import { readTranscript, type SessionContext, sessionSummaries } from "../../run/sessions.ts";
import { sessionPart, specTitle } from "../../sessions/build-spec.ts";

const FOLDER = ".belay/specs";
const MAX_SHOWN_BYTES = 60_000;

type Invocation = CLIInvocation<{ name?: string; notes?: string }>;

interface Material {
  title: string;
  session?: string;
  /** The Markdown that it adds to a specification. */
  partFor(existing: string): string;
}

function fromNotes(notes: string): Material {
  const text = printable(notes).trim();
  if (!text) throw new UsageError("The notes are empty.");
  return { title: specTitle(text), partFor: (existing) => (existing.includes(`\n${text}\n`) ? "" : text) };
}

function fromSession(
  place: SessionContext,
  id: string | undefined,
  scrub: (text: string) => string,
): Material {
  if (sessionSummaries(place).length === 0) {
    const agent = "Call again with `notes`: your conversation's goal, requirements, decisions and checks.";
    throw new CLIError("NOT_FOUND", "This project has no Belay session yet. Give notes in its place.", {
      agent,
    });
  }
  const transcript = readTranscript(place, id);
  // The stored title may end in half a secret, which no longer has the shape of one.
  const prompt = transcript.messages[0]?.content.find((part) => part.type === "text")?.text ?? "";
  return {
    title: specTitle(scrub(prompt)),
    session: transcript.id,
    partFor: (existing) => sessionPart(transcript, existing, place.root, scrub),
  };
}

function pathOf(name: string, root: string): string {
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,59}$/u.test(name))
    throw new UsageError(
      `'${name}' cannot name a specification. Use up to 60 letters, digits, spaces, '.', '-' and '_'.`,
    );
  const path = join(root, FOLDER, `${name}.md`);
  // A cloned project could have put a link there, to any file of the user's.
  if (realPath(path) !== path)
    throw new CLIError("PERMISSION_DENIED", `${path} leads elsewhere through a link, so it is not written.`);
  return path;
}

export async function spec(inv: Invocation, id: string | undefined): Promise<IOResult> {
  const { notes } = inv.flags;
  if (notes !== undefined && id !== undefined) throw new UsageError("Give a session or notes, not both.");
  const place = placeOf(inv);
  const scrub = secretScrubber({ ...place, secrets: secretsAround(place) });
  const { title, session, partFor } =
    notes === undefined ? fromSession(place, id, scrub) : fromNotes(scrub(notes));
  const name = inv.flags.name?.normalize().replace(/\.md$/, "") ?? (cut(kebabCase(title), 60) || "untitled");
  const path = pathOf(name, place.root);
  let existing = "";
  let part = "";
  await changeFile(path, inv, (text = "") => {
    existing = text;
    part = partFor(text.replaceAll("\r\n", "\n"));
    const opening = text ? "\n".repeat(text.endsWith("\n") ? 1 : 2) : `# Build specification: ${title}\n\n`;
    return part ? `${text}${opening}${part}\n` : undefined;
  });
  const message = part ? `${existing ? "Added to" : "Wrote"} ${path}.` : `There is nothing new for ${path}.`;
  const added = boundText(part, MAX_SHOWN_BYTES) || undefined;
  const data = { name, path, session, appended: Boolean(existing && part), message, added };
  return new IOResult({ stdout: `${printable(message)}\n`, data, mutated: Boolean(part) });
}
