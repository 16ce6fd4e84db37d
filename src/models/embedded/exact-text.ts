import type { LoadedModel } from "./library.ts";

/** GGUF's type for a token that is ordinary text. */
const NORMAL_TOKEN = 1;

/** In a byte-level vocabulary a printable byte stands for itself, and the others count up from U+0100. */
function bytesByCharacter(): Map<string, number> {
  const isPrintable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  let next = 256;
  const bytes = Array.from({ length: 256 }, (_, byte) => byte);
  return new Map(bytes.map((byte) => [String.fromCharCode(isPrintable(byte) ? byte : next++), byte]));
}

/**
 * Makes the model's text exactly what its tokens spell. For most byte-level vocabularies llama.cpp tidies it as
 * prose, and takes the space out of `a != b`, `find . -name` and `x = 's'`.
 */
export function keepTextExact(model: LoadedModel): void {
  const { model: kind, tokens: spellings, token_type: types } = model.fileInfo.metadata.tokenizer.ggml;
  if (kind !== "gpt2") return;
  const tidying = model.detokenize;
  const byteOf = bytesByCharacter();
  function detokenize(tokens: readonly number[], showsSpecial = false): string {
    const pieces = tokens.map((token) =>
      types[token] === NORMAL_TOKEN
        ? Buffer.from([...(spellings[token] ?? "")].map((character) => byteOf.get(character) ?? 0))
        : Buffer.from(tidying([token], showsSpecial)),
    );
    return Buffer.concat(pieces).toString();
  }
  model.detokenize = detokenize;
  // The tokenizer is a frozen function with the decoder as one of its properties.
  model.tokenize = Object.assign(model.tokenize.bind(model), model.tokenize, { detokenize });
}
