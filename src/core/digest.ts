/** SHA-256 in hex. The module loads on first use, because most runs start without needing it. */
export function digest(content: string | Uint8Array): string {
  return newHash().update(content).digest("hex");
}

export function newHash() {
  return process.getBuiltinModule("node:crypto").createHash("sha256");
}

/** The name that git gives a file's content. */
export function blobId(content: Uint8Array): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha1");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex");
}
