// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell lines

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import {
  CLISpec,
  DiskResource,
  HTTPResource,
  OverlayResource,
  RAMResource,
  RedisResource,
  registerCliSpec,
  registerResource,
  S3Resource,
  secret,
  Workspace,
} from "belay";
import { packTar, unpackTar } from "modern-tar";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { scratch, serve } from "../support/scratch.ts";
import { complaint, ODD_NAMES, open, output } from "./contract.ts";
import { MapResource } from "./map-resource.ts";

const TOKEN = "dummy-token-0123456789";

const echoing = (name, configModel = z.object({ account: z.string(), token: secret(z.string()) })) =>
  new CLISpec({
    name,
    configModel,
    fn: ({ config }) => ({ account: config.account, length: config.token?.length }),
  });

const PAGER = echoing("pager");
registerCliSpec(PAGER);

/** The path of a new snapshot. */
async function save(workspace, options = {}) {
  const file = (await scratch()).path("state.tar");
  await workspace.snapshot(file, options);
  return file;
}

const manifestOf = (file) => JSON.parse(execFileSync("tar", ["-xOf", file, "manifest.json"]).toString());

const refusalOf = (file, options = {}) =>
  Workspace.load(file, options).then(
    () => expect.unreachable("it loaded"),
    (error) => error,
  );

/** A copy of an archive with more entries, or another manifest. */
async function altered(file, { add = [], edit = (_manifest) => {} }) {
  const [first, ...others] = await unpackTar(readFileSync(file));
  const manifest = JSON.parse(Buffer.from(first.data).toString());
  edit(manifest);
  const body = Buffer.from(JSON.stringify(manifest));
  const added = add.map((header) => ({ header: { size: 0, ...header } }));
  const place = await scratch();
  place.write(
    "altered.tar",
    Buffer.from(
      await packTar([{ header: { ...first.header, size: body.length }, body }, ...others, ...added]),
    ),
  );
  return place.path("altered.tar");
}

describe("a round trip", () => {
  test("keeps bytes, names, links, modes, times and empty folders, in an archive that tar reads", async () => {
    const memory = new RAMResource();
    const bytes = randomBytes(70_000);
    const names = [
      ...ODD_NAMES,
      "line\nbreak",
      "back\\slash",
      "\ufeffmark",
      "é".repeat(120),
      "long".repeat(60),
    ];
    for (const name of names) await memory.write(`/${name}`, Buffer.from(name));
    await memory.write("/blob", bytes);
    const deep = `${"folder/".repeat(30)}leaf`;
    const before = open({ "/workspace": memory });
    await output(
      before,
      `mkdir -p empty ${deep}; ln -s ${deep} far; ln -s /tmp/t abs; echo t > /tmp/t; : > nil`,
    );
    await output(before, "chmod 751 blob; chmod 500 empty");
    await memory.setInfo("/blob", { modifiedMs: 1_000_000_000_000 });
    const file = await save(before);

    const loaded = new RAMResource();
    const after = await Workspace.load(file, { mounts: { "/workspace": loaded } });
    for (const name of names) expect(Buffer.from(await loaded.read(`/${name}`)).toString()).toBe(name);
    expect(Buffer.from((await after.execute("cat blob")).stdoutBytes).equals(bytes)).toBe(true);
    expect(await loaded.stat("/blob")).toMatchObject({ mode: 0o751, modifiedMs: 1_000_000_000_000 });
    expect(await output(after, "stat -c %a empty; readlink far; cat abs nil; ls empty")).toBe(
      `500\n${deep}\nt\n`,
    );
    expect(execFileSync("tar", ["-xOf", file, "mounts/1/blob"]).equals(bytes)).toBe(true);
    expect(execFileSync("tar", ["-tf", file]).toString()).toContain(`mounts/1/${deep}/\n`);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test("keeps mounts, shells and history", async () => {
    const limits = { cat: { maxLines: 1 } };
    const mounts = {
      "/w": { resource: new RAMResource({ maxBytes: 20 }), limits },
      "/r": { resource: new RAMResource(), mode: "read" },
    };
    const before = open(mounts, { cwd: "/w", env: { TEAM: "ops" } });
    await output(before, "seq 3 > n; cd /tmp; A=(x y); greet() { echo hi $1; }", { session: "one" });
    const after = await Workspace.load(await save(before));
    expect([after.mounts, after.history]).toEqual([before.mounts, before.history]);
    expect(await output(after, "pwd; greet ${A[1]}", { session: "one" })).toBe("/tmp\nhi y\n");
    expect(await output(after, "pwd; echo $TEAM")).toBe("/w\nops\n");
    expect((await after.execute("cat n")).stdout).toBe("1\n");
    expect(await complaint(after, "seq 100 > big")).toContain("No space left");
  });

  test("opens an archive of version 1", async () => {
    const file = join(import.meta.dirname, "fixtures/snapshot-v1.tar");
    const workspace = await Workspace.load(file, {
      clis: { "pager-eng": { config: { account: "eng", token: TOKEN } } },
    });
    expect(workspace.clis).toEqual(["pager-eng", "report"]);
    expect(workspace.history).toHaveLength(1);
    expect(await output(workspace, "pwd; greet; cat ../latest; pager-eng --json | jq -r .account")).toBe(
      "/workspace/notes\nhello Ada\ncafé\neng\n",
    );
  });

  test("leaves the earlier archive whole when a snapshot fails", async () => {
    const place = await scratch({ files: { "data/huge": "" } });
    const workspace = open({ "/data": new DiskResource({ root: place.path("data") }) });
    await workspace.snapshot(place.path("out/state.tar"));
    const earlier = place.read("out/state.tar");
    truncateSync(place.path("data/huge"), 65 * 2 ** 20);
    await expect(workspace.snapshot(place.path("out/state.tar"))).rejects.toThrow(
      "/data/huge: it is over 64 MiB",
    );
    expect([readdirSync(place.path("out")), place.read("out/state.tar")]).toEqual([["state.tar"], earlier]);
    await workspace.snapshot(place.path("out/state.tar"), { disk: false });
    expect((await refusalOf(place.path("out/state.tar"))).message).toContain(
      "its content is not in the archive",
    );
  });
});

describe("secrets", () => {
  test("are redacted wherever the model puts them", async () => {
    const hidden = secret(z.string());
    const keyed = z.object({ apiKey: hidden, name: z.string() });
    const tree = z.object({ pin: hidden, kids: z.lazy(() => z.array(tree)) });
    const model = z.object({
      topKey: hidden.min(1).optional(),
      number: secret(z.number()),
      whole: secret(z.object({ a: z.string() })),
      list: z.array(keyed),
      record: z.record(z.string(), keyed.partial()),
      union: z.union([z.string(), keyed.partial()]),
      tuple: z.tuple([z.string(), hidden]),
      both: z.intersection(z.object({ a: hidden }), z.object({ b: z.string() })),
      piped: z.preprocess((value) => value, hidden),
      tree,
      callback: z.any(),
    });
    const workspace = open({});
    // These are too short to be found by their value.
    const pair = { api_key: "s", name: "n" };
    workspace.registerCli("deep", echoing("deep", model), {
      ...{ top_key: "s", number: 7, whole: { a: "s" }, list: [pair], record: { k: pair }, union: pair },
      ...{ tuple: ["n", "s"], both: { a: "s", b: "n" }, piped: "s", callback() {} },
      tree: { pin: "s", kids: [{ pin: "s", kids: [] }] },
    });
    const R = "<REDACTED>";
    const saved = { api_key: R, name: "n" };
    expect(manifestOf(await save(workspace)).installs[0].config).toEqual({
      ...{ top_key: R, number: R, whole: R, list: [saved], record: { k: saved }, union: saved },
      ...{ tuple: ["n", R], both: { a: R, b: "n" }, piped: R, callback: R },
      tree: { pin: R, kids: [{ pin: R, kids: [] }] },
    });
  });

  test("stay out of variables, functions, history and scripts, and the shell still works", async () => {
    const before = open({}, { env: { GIVEN: TOKEN } });
    await output(
      before,
      `T=${TOKEN}; declare -A M=([${TOKEN}]=1); f() { echo ${TOKEN}; }; g() { echo fine; }`,
    );
    before.registerCli("pager", PAGER, { account: "eng", token: TOKEN });
    before.registerCli("lookup", new CLISpec({ name: "lookup.js", script: `print("${TOKEN}")` }), {
      key: TOKEN,
    });
    const file = await save(before);
    expect(readFileSync(file, "latin1")).not.toContain(TOKEN);
    const after = await Workspace.load(file, { clis: { pager: null, lookup: null } });
    expect(await output(after, "g; echo $T")).toBe("fine\n<REDACTED>\n");
    expect(await complaint(after, "f")).toContain("held a secret");
  });

  test("in files are kept as they are, and reported", async () => {
    const workspace = open({ "/workspace": new RAMResource() });
    workspace.registerCli("pager", PAGER, { account: "eng", token: TOKEN });
    await output(workspace, `echo ${TOKEN} > key; echo plain > other`);
    const report = await workspace.snapshot((await scratch()).path("state.tar"));
    expect(report).toMatchObject({ entries: 2, holdingSecrets: ["/workspace/key"] });
  });

  test("must all be given again, and one refusal names them all", async () => {
    const { url } = await serve((_request, response) => response.end("[]"));
    const s3 = { bucket: "b", endpoint: url, accessKeyId: "dummy-id", secretAccessKey: "dummy-s3-key" };
    const redis = { url: url.replace("http://", "redis://:dummy-password@") };
    const before = open({ "/s3": new S3Resource(s3), "/redis": new RedisResource(redis) });
    const unregistered = echoing("unregistered");
    before.registerCli("eng", PAGER, { account: "eng", token: TOKEN });
    before.registerCli("own", unregistered, { account: "own", token: TOKEN });
    const file = await save(before);
    expect(readFileSync(file, "latin1")).not.toContain("dummy-");

    const { message } = await refusalOf(file, { clis: { enf: {} } });
    expect(message.split("\n").slice(1)).toEqual([
      '  clis["eng"]: give a fresh config, since these are redacted: token',
      '  clis["own"]: give a fresh config, since these are redacted: token',
      `  clis["own"]: give its spec, or null to leave it out, since no tree named 'unregistered' is registered`,
      '  mounts["/redis"]: give a fresh config, since these are redacted: url',
      '  mounts["/s3"]: give a fresh config, since these are redacted: accessKeyId, secretAccessKey',
      expect.stringContaining('clis["enf"]: the snapshot has none.'),
    ]);
    const config = { account: "new", token: "dummy-fresh-token" };
    const mounts = { "/s3": { config: s3 }, "/redis": new RedisResource(redis) };
    const clis = { eng: { config }, own: { spec: unregistered, config } };
    const copied = { ...clis, eng: { config: manifestOf(file).installs[0].config } };
    expect((await refusalOf(file, { mounts, clis: copied })).details.needs).toMatchObject([
      { fields: ["token"] },
    ]);
    const after = await Workspace.load(file, { mounts, clis });
    expect(await output(after, "eng --json; own --json")).toBe('{"account":"new","length":17}\n'.repeat(2));
  });
});

describe("the host", () => {
  async function withDisk() {
    const place = await scratch({ files: { "data/a": "saved", "data/sub/b": "b", outside: "private" } });
    symlinkSync("sub/b", place.path("data/in"));
    symlinkSync(place.path("outside"), place.path("data/out"));
    const disk = () => new DiskResource({ root: place.path("data") });
    const workspace = open({ "/data": { resource: disk(), mode: "write" } });
    const file = place.path("data/state.tar");
    return { place, disk, workspace, file, report: await workspace.snapshot(file) };
  }

  test("is not touched by a load: a disk's content goes to memory", async () => {
    const { place, file, report } = await withDisk();
    expect(report.skipped).toEqual(["/data/state.tar", "/data/out"]);
    place.write("data/a", "later");
    const after = await Workspace.load(file);
    expect(await output(after, "cd /data; cat a in; echo x > a; ls")).toBe("savedba\nin\nsub\n");
    expect(place.read("data/a")).toBe("later");
  });

  test("is mounted when the caller gives it, and written only with restore", async () => {
    const { place, disk, file } = await withDisk();
    place.write("data/a", "later");
    place.write("data/new/c", "c");
    chmodSync(place.path("data/a"), 0o400);
    const asItIs = await Workspace.load(file, { mounts: { "/data": disk() } });
    expect(await output(asItIs, "cat /data/a")).toBe("later");
    expect(await complaint(asItIs, "echo x > /data/x")).toContain("Read-only");
    await Workspace.load(file, { mounts: { "/data": { resource: disk(), restore: true } } });
    expect(place.read("data/a")).toBe("saved");
    expect(readdirSync(place.path("data")).sort()).toEqual(["a", "in", "out", "state.tar", "sub"]);
  });

  test.each(["ln -s /outside l", "ln -s ../outside l", "mkdir d; ln -s .. d/up; ln -s d/up/.. l"])(
    "gets no link that leaves its folder: %s",
    async (line) => {
      const before = open({ "/workspace": new RAMResource() });
      await output(before, `echo a > a; ${line}`);
      const place = await scratch({ files: { "data/mine": "mine" } });
      const mounts = {
        "/workspace": { resource: new DiskResource({ root: place.path("data") }), restore: true },
      };
      expect((await refusalOf(await save(before), { mounts })).message).toContain("/l is a link that leaves");
      expect(readdirSync(place.path("data"))).toEqual(["mine"]);
    },
  );

  test("shows an overlay's folder only when the caller gives it", async () => {
    const place = await scratch({ files: { "src/a": "a\n", "src/b": "b\n" } });
    const overlay = () => new OverlayResource({ root: place.path("src") });
    const [first, second] = [overlay(), overlay()];
    const before = open({ "/src": { resource: first, mode: "write" } });
    await output(before, "cd /src; echo more >> a; rm b; mkdir d");
    const file = await save(before);
    expect((await refusalOf(file)).message).toContain("an overlay shows a folder of the host");
    const after = await Workspace.load(file, { mounts: { "/src": second } });
    expect(await second.diff()).toEqual(await first.diff());
    expect(await output(after, "touch c; ls; cat a")).toBe("a\nc\nd\na\nmore\n");
    expect(readdirSync(place.path("src"))).toEqual(["a", "b"]);
  });

  test("is not reached by an archive that calls a disk remote", async () => {
    const place = await scratch();
    const edit = ({ mounts }) =>
      Object.assign(mounts[0], { kind: "disk", remote: true, config: { root: place.project } });
    const file = await altered(await save(open({})), { edit });
    expect((await refusalOf(file)).message).toContain("the archive calls it remote");
  });

  test("runs no local script unless the caller allows it, and scripts keep source and config", async () => {
    const before = open({});
    const options = [{ long: "--wide", description: "use the whole width" }];
    before.registerCli("boxed", new CLISpec({ name: "b", script: "print(1)", runtime: "quickjs", options }), {
      key: "kept-as-it-is",
    });
    before.registerCli("loose", new CLISpec({ name: "l", script: "print(2)", runtime: "local" }));
    const file = await save(before);
    expect((await refusalOf(file)).details.needs).toMatchObject([{ option: 'clis["loose"]' }]);
    const after = await Workspace.load(file, { allowLocalScripts: true });
    expect(await output(after, "boxed --wide")).toBe("1\n");
    expect(await output(after, "boxed --help")).toContain("use the whole width");
    expect(manifestOf(await save(after)).installs).toMatchObject([
      { script: { script: "print(1)", runtime: "quickjs" }, config: { key: "kept-as-it-is" } },
      { script: { script: "print(2)", runtime: "local" }, config: null },
    ]);
  });

  test("keeps a third party's local content, and puts back what a failed restore replaced", async () => {
    const file = await save(
      open({ "/m": new MapResource({ "/a": "A", "/d": null, "/d/b": "B" }, { remote: false }) }),
    );
    expect(await output(await Workspace.load(file), "cat /m/a /m/d/b")).toBe("AB");
    const full = new MapResource({ "/mine": "mine" }, { remote: false });
    const write = full.write.bind(full);
    full.write = (path, content) =>
      path === "/d/b" ? Promise.reject(new Error("full")) : write(path, content);
    expect(
      (await refusalOf(file, { mounts: { "/m": { resource: full, restore: true } } })).message,
    ).toContain("put back");
    expect([...full.files].map(([path, content]) => `${path} ${content}`)).toEqual(["/ null", "/mine mine"]);
  });
});

describe("drift", () => {
  async function reading(line) {
    const remote = new MapResource({ "/a": "A", "/b": "B", "/c": "C", "/unread": "U" });
    const workspace = open({ "/r": { resource: remote, mode: "write" } });
    await output(workspace, line);
    return { remote, file: await save(workspace), mounts: { "/r": remote } };
  }

  test("fails a load by default, and can be read or ignored", async () => {
    const { remote, file, mounts } = await reading("cat /r/a /r/b /r/c");
    remote.files.set("/unread", "changed");
    expect((await Workspace.load(file, { mounts })).drift).toEqual([]);
    remote.files.set("/a", "changed").delete("/b");
    const drift = [
      { path: "/r/a", change: "changed" },
      { path: "/r/b", change: "removed" },
    ];
    expect(await refusalOf(file, { mounts })).toMatchObject({ code: "SNAPSHOT_DRIFT", details: { drift } });

    remote.calls.length = 0;
    const ignoring = await Workspace.load(file, { mounts, drift: "ignore" });
    expect([ignoring.drift, remote.calls]).toEqual([[], []]);
    const warn = vi.spyOn(process, "emitWarning").mockImplementationOnce(() => {});
    const warned = await Workspace.load(file, { mounts, drift: "warn" });
    expect(warn.mock.calls[0][0]).toContain("/r/a (changed), /r/b (removed)");
    expect(warned.drift).toEqual(drift);
    expect(Object.keys(manifestOf(await save(warned)).mounts[0].fingerprints)).toEqual(["/c"]);
    expect(await output(warned, "cat /r/a")).toBe("changed");
  });

  test("is not the workspace's own write", async () => {
    const { file, mounts } = await reading("cat /r/a /r/b; echo new > /r/a; rm /r/b");
    expect((await Workspace.load(file, { mounts })).drift).toEqual([]);
  });

  test("is watched for a bounded number of files", async () => {
    const stat = async () => ({ kind: "file" });
    const endless = {
      kind: "endless",
      remote: true,
      config: {},
      stat,
      list: async () => [],
      read: async () => Buffer.of(),
    };
    registerResource("endless", () => endless);
    const workspace = open({ "/e": endless });
    const fn = async ({ doors }) => {
      for (let index = 0; index < 10_010; index++) await doors.dispatch("read", `/e/${index}`);
    };
    workspace.registerCli("scan", new CLISpec({ name: "scan", fn }));
    await output(workspace, "scan");
    const file = await save(workspace);
    expect(Object.keys(manifestOf(file).mounts[0].fingerprints)).toHaveLength(10_000);
    expect((await Workspace.load(file, { clis: { scan: null } })).mounts[0].kind).toBe("endless");
  });

  test("is checked on a mount made again from its config, which may be unreadable", async () => {
    let status = 200;
    const { url, requests } = await serve((_request, response) =>
      response.writeHead(status).end('[{"id":1},{"id":2}]'),
    );
    const before = open({ "/api": new HTTPResource({ baseUrl: url, collections: { items: null } }) });
    await output(before, "cat /api/items/*");
    const file = await save(before);
    requests.length = 0;
    await Workspace.load(file);
    expect(requests).toHaveLength(1);
    status = 403;
    expect((await refusalOf(file)).details.drift[0]).toMatchObject({ change: "unreadable" });
  });
});

describe("a bad archive", () => {
  async function small() {
    const memory = new RAMResource();
    // A cut after these bytes looks like the end of an archive.
    await memory.write("/m", Buffer.alloc(1024));
    const workspace = open({ "/w": memory });
    await output(workspace, "cd /w; echo unmistakable > a; mkdir d; ln -s /tmp link");
    return save(workspace);
  }

  test("is refused wherever it is cut", async () => {
    const bytes = readFileSync(await small());
    const place = await scratch();
    for (let length = 0; length < bytes.length; length += length % 512 ? 412 : 100) {
      place.write("cut.tar", bytes.subarray(0, length));
      expect((await refusalOf(place.path("cut.tar"))).message, `${length} bytes`).toContain("truncated");
    }
  });

  test("is refused when it is no snapshot, is damaged, is too large or is from a later version", async () => {
    const file = await small();
    const flipped = Buffer.from(
      readFileSync(file, "latin1").replace("unmistakable\n", "Unmistakable\n"),
      "latin1",
    );
    const place = await scratch({ files: { text: "hello\n".repeat(500), flipped, huge: "" } });
    execFileSync("tar", ["-cf", "other.tar", "text"], { cwd: place.project });
    truncateSync(place.path("huge"), 2 ** 30 + 1);
    mkdirSync(place.path("folder"));
    const cases = {
      [place.path("text")]: "is not an uncompressed tar archive",
      [place.path("other.tar")]: "is not a Belay snapshot",
      [place.path("flipped")]: "does not match its checksum",
      [place.path("huge")]: "The limits are 1 GiB and 200,000 entries",
      [place.path("folder")]: "is not a file",
      [place.path("missing")]: "There is no file",
      [await altered(file, { edit: (manifest) => Object.assign(manifest, { version: 3, mounts: 0 }) })]:
        "Upgrade Belay",
      [await altered(file, { edit: ({ mounts }) => Object.assign(mounts[1], { path: "/../w" }) })]:
        "mounts.1.path",
      [await altered(file, { edit: ({ sessions }) => Object.assign(sessions[0].functions, { f: "f() {" }) })]:
        "shell function",
    };
    for (const [path, problem] of Object.entries(cases))
      expect((await refusalOf(path)).message).toContain(problem);
  });

  test.each([
    [{ name: "../escaped" }, "leaves the workspace"],
    [{ name: "mounts/1/../../../escaped" }, "leaves the workspace"],
    [{ name: "/mounts/1/escaped" }, "leaves the workspace"],
    [{ name: "mounts/1/link/escaped" }, "through a link"],
    [{ name: "mounts/1/link" }, "is there twice"],
    [{ name: "mounts/1/a/b" }, "is in no folder"],
    [{ name: "mounts/7/a" }, "belongs to no mount"],
    [{ name: "mounts/1/hard", type: "link", linkname: "mounts/1/a" }, "hard link"],
    [{ name: "mounts/1/tty", type: "character-device" }, "character-device"],
    [{ name: "mounts/1/pipe", type: "fifo" }, "fifo"],
  ])("is refused before any change for the entry %j", async (header, problem) => {
    const place = await scratch({ files: { "data/mine": "mine" } });
    const mounts = { "/w": { resource: new DiskResource({ root: place.path("data") }), restore: true } };
    const error = await refusalOf(await altered(await small(), { add: [header] }), { mounts });
    expect(error).toMatchObject({ code: "INVALID_SNAPSHOT", message: expect.stringContaining(problem) });
    expect(readdirSync(place.path("data"))).toEqual(["mine"]);
  });
});

test("a copy has its own files and shells, the same programs, and shared remote resources", async () => {
  const place = await scratch({ files: { "disk/f": "old\n", "under/f": "old\n" } });
  const mounts = {
    "/ram": new RAMResource(),
    "/disk": new DiskResource({ root: place.path("disk") }),
    "/over": new OverlayResource({ root: place.path("under") }),
    "/map": new MapResource({ "/f": "old\n" }, { remote: false }),
    "/remote": new MapResource({ "/f": "old\n" }),
  };
  const original = open(mounts, {
    mode: "write",
    policies: [{ file: ({ path }) => (path === "/ram/no" ? { deny: "no" } : undefined) }],
  });
  original.registerCli("own", echoing("never-registered"), { account: "eng", token: TOKEN });
  await output(original, "echo old > /ram/f; echo old > /over/g; V=old");
  const copy = await original.copy();
  const all = "/ram/f /disk/f /over/f /over/g /map/f /remote/f";
  expect(await output(copy, `cat ${all}; echo $V`)).toBe("old\n".repeat(7));
  await output(copy, `for f in ${all}; do echo new > $f; done; V=new`);
  expect(await output(original, `cat ${all}; echo $V`)).toBe(`${"old\n".repeat(5)}new\nold\n`);
  expect([place.read("disk/f"), place.read("under/f")]).toEqual(["old\n", "old\n"]);
  original.unregisterCli("own");
  expect(await output(copy, "own --json")).toBe(`{"account":"eng","length":${TOKEN.length}}\n`);
  expect(await complaint(copy, "echo x > /ram/no")).toContain("Permission denied");
});
