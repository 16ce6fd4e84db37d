import { Secrets } from "../secrets.ts";

/** The secrets of a program in a pipeline, less those that were piped to it. The shell has them, and they are data. */
export class PipedSecrets extends Secrets {
  readonly #input: Buffer;

  constructor(
    override readonly base: Secrets,
    input: Uint8Array | null | undefined,
  ) {
    super(base);
    this.#input = Buffer.from(input ?? []);
  }

  override add(value: string | undefined, minLength?: number): void {
    this.base.add(value, minLength);
  }

  override spellings(): string[] {
    return this.base.spellings().filter((value) => !this.#input.includes(value));
  }
}
