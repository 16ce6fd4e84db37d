import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../core/errors.ts";
import { readConfigText, readJsonFile } from "../../core/formats/config-file.ts";
import { asList, isObject, own } from "../../core/formats/json.ts";
import { parseJsonc, setJsoncValue } from "../../core/formats/jsonc.ts";
import { changeFile } from "../../core/storage/change-file.ts";
import { currentRoot } from "../../project/place.ts";
import { ignoreLocalSettings, LOCAL_SETTINGS } from "../../project/settings/user.ts";
import { type ImportJob, type ImportOutcome, imported, KEPT, PRESENT, readable, skipped } from "./job.ts";
import { secretsIn } from "./secrets.ts";
import type { Piece } from "./settings-pieces.ts";

/** A key that adds to a list. */
const END = -1;

const HOLDS_SECRET = "It holds a secret, and secrets are not copied.";

const valueAt = (value: unknown, keys: string[]) =>
  keys.reduce((parent, key) => (isObject(parent) ? own(parent, key) : undefined), value);

/** A file of Belay's that pieces are merged into. Its comments and layout stay. */
export class MergedFile {
  /** The file with what has been merged so far, which a dry run has not written. */
  #text: string | undefined;

  constructor(
    readonly path: string,
    readonly job: ImportJob,
  ) {}

  /** The parser's objects have no prototype, so they would equal no others. Their clones do. */
  read(): unknown {
    this.#text ??= readConfigText(this.path);
    return structuredClone(parseJsonc(this.#text ?? "", this.path));
  }

  /** Merges into the text that is held. */
  #add(piece: Piece): ImportOutcome {
    const whole = this.read();
    const { value, notes } = piece.check(whole);
    const current = valueAt(whole, piece.keys);
    const rival = piece.rivalIn ? piece.rivalIn(asList(current), value) : current;
    if (rival !== undefined) return isDeepStrictEqual(rival, value) ? PRESENT : KEPT;
    const text = setJsoncValue(this.#text ?? "", piece.rivalIn ? [...piece.keys, END] : piece.keys, value);
    this.#text = text.endsWith("\n") ? text : `${text}\n`;
    return imported(notes);
  }

  async merge(piece: Piece): Promise<ImportOutcome> {
    const { job, path } = this;
    let outcome = this.#add(piece);
    if (outcome.status !== "imported") return outcome;
    // The merge is made again on the file itself, which another command may have changed meanwhile.
    const mergeAgain = (text = "") => {
      this.#text = text;
      outcome = this.#add(piece);
      return this.#text;
    };
    try {
      await job.change(path, () => changeFile(path, job.site, mergeAgain, 0o600));
      if (path.endsWith(LOCAL_SETTINGS))
        await job.change(path, () => ignoreLocalSettings(currentRoot(job.site), job.site));
    } catch (error) {
      this.#text = undefined;
      throw error;
    }
    return outcome;
  }
}

/** For what the other agent keeps for the current project alone. It then waits for trust, as any of a project's settings do. */
export const localSettings = (job: ImportJob): MergedFile =>
  new MergedFile(join(currentRoot(job.site), LOCAL_SETTINGS), job);

/** A restriction that stays behind fails the import, so that nobody goes on believing that it holds. */
function withRestrictionLost(job: ImportJob): void {
  const item = job.items.at(-1);
  if (item?.status !== "skipped" || item.reason === KEPT.reason) return;
  item.status = "failed";
  item.reason = `${item.reason} It restricts the agent, and does not hold in Belay until you add it.`;
}

async function mergePiece(piece: Piece, destination: MergedFile): Promise<void> {
  const { job } = destination;
  const secrets = secretsIn(piece.given);
  // From here on they are hidden in the report, and in the sessions that are imported. A plain word
  // may be a false alarm, and hiding it would garble them.
  for (const secret of [...secrets, ...(piece.withheld ?? [])])
    if (!/^[a-z]{1,15}\W?$/i.test(secret)) job.site.secrets.add(secret);
  const name = secrets.length ? piece.keys.join(".") : piece.name;
  await job.attempt({ kind: "setting", name: name || "rules.d" }, () =>
    secrets.length ? skipped(HOLDS_SECRET) : destination.merge(piece),
  );
  if (piece.restricts) withRestrictionLost(job);
}

export async function mergeFile(
  source: string,
  destination: MergedFile,
  piecesOf: (value: unknown, path: string) => Piece[],
  read: (path: string) => unknown = (path) => readJsonFile(readable(path)),
): Promise<void> {
  const { job } = destination;
  try {
    const value = structuredClone(await read(source));
    if (value === undefined) return;
    // If Belay's own file is broken, that is one failure, not a reason to skip each piece.
    destination.read();
    for (const piece of piecesOf(value, source)) await mergePiece(piece, destination);
  } catch (error) {
    job.site.signal.throwIfAborted();
    job.report({ kind: "setting", name: source }, { status: "failed", reason: messageOf(error) });
  }
}
