import { mapStrings } from "./formats/json.ts";

export const REDACTED = "<REDACTED>";

/** Shorter values are placeholders such as `none`, and hiding them would garble ordinary text. */
const MIN_SECRET_LENGTH = 8;

const SECRET_NAME =
  /key|token|secret|passw|credential|authorization|webhook|cookie|(^|[-_])(auth|pat|pass|dsn|sig)([-_]|$)/i;

/** Whether a variable, header or parameter of this name is likely to hold a credential. */
export const looksSecret = (name: string): boolean => SECRET_NAME.test(name);

/** The secret values that this process knows, so that none is shown, stored or sent to a model. */
export class Secrets {
  #values: string[] = [];

  add(value: string | undefined, minLength = MIN_SECRET_LENGTH): void {
    if (value === undefined || value.length < minLength || this.#values.includes(value)) return;
    // Servers echo a secret as it travelled: inside JSON, or in a URL.
    const spellings = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
    this.#values = [...new Set([...this.#values, ...spellings])].sort((a, b) => b.length - a.length);
  }

  redactText(text: string): string {
    return this.#values.reduce((clean, value) => clean.replaceAll(value, REDACTED), text);
  }

  /** A copy of a JSON value with the secrets in its strings hidden. */
  redact<T>(value: T): T {
    return mapStrings(value, (text) => this.redactText(text));
  }

  /** Every other byte is kept, whatever the encoding. */
  redactBytes(bytes: Uint8Array): Uint8Array {
    if (this.#values.length === 0) return bytes;
    const asBytes = (value: string | Uint8Array) => Buffer.from(value).toString("latin1");
    const clean = this.#values.reduce(
      (text, value) => text.replaceAll(asBytes(value), REDACTED),
      asBytes(bytes),
    );
    return Buffer.from(clean, "latin1");
  }
}
