/** SHA-256 in hex. The module loads on first use, because most runs start without needing it. */
export function digest(content: string | Uint8Array): string {
  return newHash().update(content).digest("hex");
}

export function newHash() {
  return process.getBuiltinModule("node:crypto").createHash("sha256");
}
