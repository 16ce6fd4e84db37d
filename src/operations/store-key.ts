import { CLIError } from "../core/errors.ts";

const CIPHER = "aes-256-gcm";
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const ID_LENGTH = 12;

const crypto = () => process.getBuiltinModule("node:crypto");

/** Encrypted text, as it is stored. */
export interface Sealed {
  cipher: typeof CIPHER;
  /** The id of the key that opens it. */
  key: string;
  /** The nonce, the tag and the ciphertext, in base64. */
  data: string;
}

export const newSecret = (): string => crypto().randomBytes(KEY_BYTES).toString("hex");

/** The key of one store: it encrypts variables, and on a cluster it signs jobs and records. */
export class StoreKey {
  /** Names the key, and tells nothing of it. */
  readonly id: string;

  constructor(readonly secret: string) {
    this.id = this.#derive("id").toString("hex").slice(0, ID_LENGTH);
  }

  #derive(purpose: string): Buffer {
    return Buffer.from(crypto().hkdfSync("sha256", this.secret, "belay", purpose, KEY_BYTES));
  }

  sign(facts: unknown[]): string {
    return crypto().createHmac("sha256", this.#derive("signing")).update(JSON.stringify(facts)).digest("hex");
  }

  hasSigned(facts: unknown[], signature: unknown): boolean {
    const [ours, theirs] = [Buffer.from(this.sign(facts)), Buffer.from(String(signature))];
    return ours.length === theirs.length && crypto().timingSafeEqual(ours, theirs);
  }

  /** `label` says what the text is. It opens only under the same one, so it cannot be passed off as another's. */
  seal(text: string, label: string): Sealed {
    const nonce = crypto().randomBytes(NONCE_BYTES);
    const cipher = crypto().createCipheriv(CIPHER, this.#derive("encryption"), nonce);
    cipher.setAAD(Buffer.from(label));
    const hidden = Buffer.concat([cipher.update(text), cipher.final()]);
    const data = Buffer.concat([nonce, cipher.getAuthTag(), hidden]).toString("base64");
    return { cipher: CIPHER, key: this.id, data };
  }

  open({ data }: Sealed, label: string): string {
    const bytes = Buffer.from(data, "base64");
    const start = NONCE_BYTES + TAG_BYTES;
    try {
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const decipher = crypto().createDecipheriv(CIPHER, this.#derive("encryption"), nonce);
      decipher.setAAD(Buffer.from(label)).setAuthTag(bytes.subarray(NONCE_BYTES, start));
      return Buffer.concat([decipher.update(bytes.subarray(start)), decipher.final()]).toString();
    } catch {
      throw new CLIError(
        "DAMAGED_FILE",
        `The stored ${label} cannot be decrypted. Restore them from a backup.`,
      );
    }
  }
}
