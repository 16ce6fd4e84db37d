import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Env } from "../host.ts";
import { hideSpans, type Secrets, type Span, spansOf } from "../secrets.ts";
import { type FoundSecret, secretsInFile, secretsInVariables, URL_PASSWORD } from "./extract.ts";
import { piecesOf } from "./pieces.ts";
import { SecretFiles } from "./secret-files.ts";
import { openKeyIn, shapedSecretsIn } from "./shapes.ts";

/** Every text is searched for each value that is kept, so one file, or a flood of tokens, may add only so many. */
const MAX_VALUES_PER_FILE = 1000;
const MAX_SHAPED_VALUES = 1000;
const MAX_NAMED_FILES = 1000;

/** The file that a line of a search, a diff or `head` is about. */
const FILE_OF_LINE = /^(?:[+-]{3} [ab]\/|==> )?([\w.~/@+-]*[./][\w.~/@+-]*?)(?:-\d+-|:|$| <==)/gm;

/** What stands between a name and its value. */
const SIGN = /["']?[ \t]*(?:=>?|:|[ \t])[ \t]*["']?$/;

/** A value as a shell prints it, in `export -p` or under `set -x`. */
const shellSpellings = (value: string) => [value.replace(/["\\$`]/g, "\\$&"), value.replaceAll("'", "'\\''")];

/** A value as in a Kubernetes secret, less the last bytes, whose spelling depends on whether a line end follows. */
function inBase64(value: string): string {
  const bytes = Buffer.from(value);
  return bytes.toString("base64", 0, bytes.length - (bytes.length % 3));
}

function isAssigned({ name = "", value }: FoundSecret, text: string, start: number): boolean {
  const before = text.slice(Math.max(0, start - name.length - 80), start);
  const next = text[start + value.length] ?? "";
  if (name === URL_PASSWORD) return next === "@" && /:\/\/[^\s/:@]*:$/.test(before);
  return !/[\w(.-]/.test(next) && SIGN.test(before) && before.replace(SIGN, "").endsWith(name);
}

/**
 * Learns the secrets that lie around a piece of work, and hides them in its output. What it learns goes into `secrets`,
 * so they must not be those of a program whose output is data, as in a pipe.
 */
export class Redactor {
  readonly files: SecretFiles;
  /** The values that are hidden only after their names, by name and value. */
  readonly #assigned = new Map<string, FoundSecret>();
  readonly #shaped = new Set<string>();

  constructor(
    readonly secrets: Secrets,
    readonly isSecretFile: (path: string) => boolean = () => false,
  ) {
    this.files = new SecretFiles(isSecretFile, (path, text) => this.learnFile(path, text));
  }

  learnVariables(env: Env): void {
    this.#learn(secretsInVariables(env));
  }

  learnFile(path: string, text: string): void {
    this.#learn(secretsInFile(path, text).slice(0, MAX_VALUES_PER_FILE));
  }

  /** Reads the secret files that some output quotes, which a bounded look at a huge project may not have reached. */
  learnFilesQuotedIn(text: string, cwd: string): void {
    const names = new Set([...text.matchAll(FILE_OF_LINE)].map(([, name = ""]) => name));
    const paths = [...names].slice(0, MAX_NAMED_FILES).map((name) => resolve(cwd, name));
    for (const path of paths.filter(this.isSecretFile)) this.files.addFile(path);
  }

  /** Output without the secrets that are known, what cuts have left of them, and what has the shape of one. */
  redactOutput(text: string): string {
    const clean = this.#redact(text);
    if (!clean.includes("\x1b[")) return clean;
    // A colour may begin in the middle of a secret, as where grep marks its match.
    return clean.replace(/^.+$/gm, (line) => {
      const plain = stripVTControlCharacters(line);
      const hidden = plain === line ? plain : this.#redact(plain);
      return hidden === plain ? line : hidden;
    });
  }

  /** `redactOutput` for output that comes some whole lines at a time. A private key takes many. */
  forStream(): (lines: string) => string {
    let openKey = "";
    return (lines) => {
      // The command may have just written the file that it prints.
      this.files.glance();
      const earlier = openKey;
      openKey = openKeyIn(earlier + lines);
      if (earlier) this.#redact(earlier + lines);
      return this.redactOutput(lines);
    };
  }

  #redact(text: string): string {
    const shaped = [...new Set(shapedSecretsIn(text))];
    // A token that has been seen once is then known, however it comes up again.
    for (const value of shaped) if (this.#shaped.size < MAX_SHAPED_VALUES) this.#keepShaped(value);
    const values = this.secrets.spellings();
    const others = shaped.filter((value) => !this.#shaped.has(value));
    const spans = [...spansOf([...values, ...others], text), ...piecesOf(values, text)];
    return hideSpans(text, [...spans, ...this.#assignedIn(text)]);
  }

  #keepShaped(value: string): void {
    this.#shaped.add(value);
    this.secrets.add(value);
  }

  #assignedIn(text: string): Span[] {
    return [...this.#assigned.values()].flatMap((secret) =>
      spansOf([secret.value], text).filter(([start]) => isAssigned(secret, text, start)),
    );
  }

  #learn(found: FoundSecret[]): void {
    for (const { name, value } of found) {
      if (name) this.#assigned.set(`${name}=${value}`, { name, value });
      else
        for (const spelling of new Set([value, inBase64(value), ...shellSpellings(value)]))
          this.secrets.add(spelling);
    }
  }
}
