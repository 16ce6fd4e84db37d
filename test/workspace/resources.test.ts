import { truncateSync } from "node:fs";
import { join } from "node:path";
import { DiskResource, FileError, HTTPResource, OverlayResource, RAMResource } from "belay";
import { describe, expect, test } from "vitest";
import { serve } from "../support/scratch.ts";
import {
  bytesOf,
  complaint,
  contract,
  mount,
  open,
  output,
  RECORDS,
  readingContract,
  withFiles,
} from "./contract.ts";
import { folderWith } from "./folders.ts";
import { MapResource } from "./map-resource.ts";

contract("ram", () => new RAMResource());
contract("disk", () => new DiskResource({ root: folderWith() }));

readingContract("http", async () => {
  const { url } = await serve((request, response) =>
    response.end(JSON.stringify(RECORDS[request.url.slice(1)])),
  );
  return new HTTPResource({ baseUrl: url, collections: { incidents: {}, teams: {} } }, { env: {} });
});

test("a full ram mount refuses more, and has room again after a removal", async () => {
  const ws = mount(new RAMResource({ maxBytes: 10 }), "write");
  await output(ws, "echo 1234567 > a");
  expect(await complaint(ws, "echo 1234567 >> a")).toContain("at most 10 bytes");
  expect(await output(ws, "cat a; rm a; echo 1234567 > b")).toBe("1234567\n");
});

describe("a mount's limits", () => {
  test("bound the commands that they name, once those touch the mount", async () => {
    const limits = { cat: { maxLines: 1 }, grep: { maxBytes: 2, onExceed: "error" } };
    const ws = open({ "/m": { resource: new MapResource({ "/f": "1\n2\n" }), limits } });
    expect((await ws.execute("cat /m/f")).stdout).toBe("1\n");
    expect(await complaint(ws, "grep . /m/f")).toContain("limit");
    expect(await output(ws, "cp /m/f /tmp; head /m/f; cat /tmp/f")).toBe("1\n2\n1\n2\n");
  });

  test("stop a search of a store that never has to wait", async () => {
    const entries = Array.from({ length: 100_000 }, (_, index) => ({ name: `${index}`, kind: "file" }));
    let reads = 0;
    const resource = {
      kind: "many",
      list: async () => entries,
      stat: async () => ({ kind: "file" }),
      read: async () => Buffer.from(`${reads++}`),
    };
    const ws = mount(resource, "read", { limits: { grep: { timeoutSeconds: 0.01 } } });
    expect((await ws.execute("grep -r x .")).exitCode).toBe(5);
    expect(reads).toBeLessThan(entries.length);
  });
});

describe("another writer's change", () => {
  test.each([
    "sed -i s/1/one/ f",
    "sed s/1/one/ f > /tmp/t && mv /tmp/t f",
    "tail -n 1 f > t && mv t f",
    'text=$(cat f) && echo "$text!" > f',
  ])("is not undone by `%s` on a stale copy, and a second try works", async (line) => {
    const resource = new MapResource({ "/f": "1\n" });
    const ws = mount(resource, "write");
    await output(ws, "cat f");
    resource.files.set("/f", "1\ntheirs\n");
    expect(await complaint(ws, line)).toContain("Changed by another writer");
    expect(String(resource.files.get("/f"))).toBe("1\ntheirs\n");
    await output(ws, line);
    expect(await output(ws, "cat f")).toContain("theirs");
  });

  test.each([
    ["to a file that has been copied", "/d/a"],
    ["that adds a file", "/d/late"],
  ])("during a move, %s, stays", async (_name, path) => {
    const resource = new MapResource({ "/d": null, "/d/a": "1", "/d/b": "2" });
    const { read, remove } = MapResource.prototype;
    resource.read = (file) => {
      if (file === "/d/b") resource.files.set(path, "theirs");
      return read.call(resource, file);
    };
    resource.remove = async (file) => {
      if ((await resource.list(file))?.length) throw new FileError("ENOTEMPTY", file);
      return remove.call(resource, file);
    };
    await complaint(mount(resource, "write", { cache: { seconds: 0 } }), "mv d /tmp");
    expect(resource.files.get(path)).toBe("theirs");
  });
});

test("a file over 64 MiB is added to, applied and copied", async () => {
  const root = folderWith({ big: "start" });
  const size = 2 ** 26 + 10;
  truncateSync(join(root, "big"), size);
  const overlay = new OverlayResource({ root });
  const ws = mount(overlay, "write");
  await output(ws, "echo end >> big");
  await overlay.apply();
  await withFiles(ws, async (files) => {
    await files("copy", "/m/big", "/tmp/copy");
    expect(String(await bytesOf(files("readStream", "/tmp/copy", { start: size })))).toBe("end\n");
    await expect(files("read", "/tmp/copy")).rejects.toThrow("EFBIG");
  });
});
