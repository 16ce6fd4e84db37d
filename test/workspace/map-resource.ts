import { basename, dirname } from "node:path";

/** The least that a third party writes for a store that can be changed. It counts its calls. */
export class MapResource {
  kind = "map";
  calls = [];

  /** `files` has the text of each path, or null for a folder. */
  constructor(files = {}, { remote = true } = {}) {
    this.remote = remote;
    this.files = new Map(Object.entries({ "/": null, ...files }));
  }

  async list(path) {
    this.calls.push(`list ${path}`);
    if (this.files.get(path) !== null) return undefined;
    return [...this.files]
      .filter(([each]) => each !== "/" && dirname(each) === path)
      .map(([each, content]) =>
        content === null
          ? { name: basename(each), kind: "directory" }
          : { name: basename(each), kind: "file", size: Buffer.byteLength(content) },
      );
  }

  async read(path) {
    this.calls.push(`read ${path}`);
    const content = this.files.get(path) ?? undefined;
    return content === undefined ? undefined : Buffer.from(content);
  }

  async write(path, content) {
    this.files.set(path, Buffer.from(content));
  }

  async mkdir(path) {
    this.files.set(path, null);
  }

  async remove(path) {
    this.files.delete(path);
  }
}
