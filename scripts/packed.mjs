import { brotliCompressSync, constants } from "node:zlib";

/** A large file as it ships. A higher quality would slow every build. The wide window finds what the two bundles share. */
export function packed(content) {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return brotliCompressSync(content, { params });
}
