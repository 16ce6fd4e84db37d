import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { withShop } from "../operations/support.ts";
import { freePort } from "../support/ports.ts";
import { ROOT, scratch, serve } from "../support/scratch.ts";
import {
  bytesOf,
  complaint,
  contract,
  lines,
  mount,
  ODD_NAMES,
  open,
  output,
  withFiles,
} from "../workspace/contract.ts";
import { CLISpec, RedisResource, S3Resource } from "../workspace/library.ts";
import {
  linkAddon,
  REDIS_PASSWORD,
  S3_KEYS,
  S3_READER_KEYS,
  START_TIMEOUT_MS,
  startRedis,
  startS3,
} from "./stores.ts";

let redis: Awaited<ReturnType<typeof startRedis>>;
let s3: Awaited<ReturnType<typeof startS3>>;

beforeAll(async () => {
  redis = await startRedis();
  s3 = await startS3();
}, START_TIMEOUT_MS);

afterAll(() => Promise.all([redis?.stop(), s3?.stop()]));

const newRedis = (config = {}) =>
  new RedisResource({ url: redis.url, prefix: `${randomUUID()}:`, ...config });

function newS3(config = {}) {
  const { endpoint, bucket } = s3;
  return new S3Resource({ endpoint, bucket, prefix: randomUUID(), ...S3_KEYS, ...config }, { env: {} });
}

contract("redis", newRedis);
contract("s3", newS3);

describe.each([
  ["redis", newRedis],
  ["s3", newS3],
])("two clients of %s", (_kind, make) => {
  function twoClients() {
    const resource = make();
    return [mount(resource, "write"), mount(make(resource.config), "write")];
  }

  test("an append, a touch and a move keep what the other has written since the cache was filled", async () => {
    const [mine, theirs] = twoClients();
    await output(mine, "mkdir d; echo 1 > log; echo old > d/f; ls . d; cat log d/f");
    await output(theirs, "echo 2 >> log; echo new > d/f; echo added > d/g; echo theirs > fresh");
    expect(await output(mine, "mv d e; cat e/f e/g")).toBe("new\nadded\n");
    expect(await output(mine, "echo 3 >> log; touch fresh; cat log fresh")).toBe("1\n2\n3\ntheirs\n");
  });

  test("of appends at the same time, none is lost", async () => {
    const clients = twoClients();
    await Promise.all(
      clients.map((ws, who) => output(ws, `for n in $(seq 10); do echo ${who}$n >> log; done`)),
    );
    expect(new Set(lines(await output(clients[0], "echo >> log; cat log"))).size).toBe(21);
  });

  test("a change on the condition of an old version is refused by the store itself", async () => {
    const resource = make();
    const { signal } = new AbortController();
    await resource.write("/f", Buffer.from("old"), signal);
    const version = await resource.version("/f", signal);
    await resource.write("/f", Buffer.from("theirs"), signal, version);
    for (const size of [1, 9 * 2 ** 20])
      await expect(resource.writeStream("/f", [Buffer.alloc(size)], signal, version)).rejects.toThrow(
        "ESTALE",
      );
    await expect(resource.remove("/f", signal, version)).rejects.toThrow("ESTALE");
    expect(String(await resource.read("/f", signal))).toBe("theirs");
    await resource.close();
  });

  test("a file of several parts is stored, added to and moved", async () => {
    const [mine, theirs] = twoClients();
    const stdin = randomBytes(17 * 2 ** 20);
    await withFiles(mine, (files) => files("writeStream", "/m/big", [stdin]));
    await output(mine, "echo end >> big; mv big moved");
    const read = await withFiles(theirs, (files) => bytesOf(files("readStream", "/m/moved")));
    expect(read.equals(Buffer.concat([stdin, Buffer.from("end\n")]))).toBe(true);
  });

  test("a folder that only seems empty is not removed", async () => {
    const [mine, theirs] = twoClients();
    await output(mine, "mkdir d; ls d");
    await output(theirs, "echo kept > d/f");
    expect(await complaint(mine, "rmdir d")).toContain("not empty");
    expect(await output(mine, "cat d/f")).toBe("kept\n");
  });
});

describe("s3", () => {
  test("a folder of several pages is listed whole", async () => {
    const names = Array.from({ length: 1100 }, (_, index) => `key +${index}${index % 100 ? "" : "/below"}`);
    for (let from = 0; from < names.length; from += 20)
      await Promise.all(names.slice(from, from + 20).map((name) => s3.put(`paged/${name}`, "")));
    const ws = mount(newS3({ prefix: "paged" }), "read");
    expect(lines(await output(ws, "find /m -type f"))).toEqual(names.map((name) => `/m/${name}`).sort());
  });

  test("a prefix shows only its own folder, however it is written", async () => {
    for (const key of ["a b/in/f", "a b/in.txt", "a b/inner/g", "a b/out"]) await s3.put(key, key);
    for (const prefix of ["a b/in", "/a b/in/"]) {
      const ws = mount(newS3({ prefix }), "read");
      expect(await output(ws, "ls; cat f")).toBe("f\na b/in/f");
      expect(await complaint(ws, "cat ../out")).toContain("No such file");
    }
    expect(await output(mount(newS3({ prefix: undefined }), "read"), "cat 'a b/out'")).toBe("a b/out");
  });

  test.each([...ODD_NAMES, "a&amp;b", "cafe\u0301", "tab\there", "semi;colon=$,@"])(
    "the key %j has the same name for another client",
    async (name) => {
      const prefix = randomUUID();
      await s3.put(`${prefix}/${name}/${name}`, "theirs");
      const ws = mount(newS3({ prefix }), "write");
      expect(await output(ws, "find . -type f")).toBe(`./${name}/${name}\n`);
      const line = 'IFS= read -r n; cat "./$n/$n"; printf mine > "./$n/$n.new"';
      expect(await output(ws, line, { stdin: `${name}\n` })).toBe("theirs");
      expect(await s3.get(`${prefix}/${name}/${name}.new`)).toBe("mine");
    },
  );

  test.each([
    ["a wrong secret", { secretAccessKey: "not-the-secret" }, /Permission denied.*SignatureDoesNotMatch/],
    ["an unknown key", { accessKeyId: "not-the-key-id" }, /Permission denied.*InvalidAccessKeyId/],
    ["no keys", { accessKeyId: undefined, secretAccessKey: undefined }, /has no "accessKeyId"/],
    ["a missing bucket", { bucket: "absent" }, /there is no bucket 'absent'/],
  ])("%s is named by every command, and no key is shown", async (_name, config, cause) => {
    const ws = mount(newS3(config), "write");
    for (const line of ["ls", "cat f", "grep -r x .", "find .", "echo x > f", "mkdir d", "rm -f f"]) {
      const said = await complaint(ws, line);
      expect(said, line).toMatch(cause);
      expect(said, line).not.toContain("No such file");
      expect(said).not.toMatch(/key-id|the-secret|secret\+key/);
    }
  });

  test("an append, an edit and a move keep an object's metadata and tags, also to another mount", async () => {
    const metadata = { "content-type": "text/csv", "cache-control": "max-age=5", "x-amz-meta-owner": "ops" };
    await s3.put("kept/a/é f", "1\n", { ...metadata, "x-amz-tagging": "team=core" });
    const ws = open(
      {
        "/a": newS3({ prefix: "kept/a" }),
        "/b": newS3({ prefix: "kept/b" }),
        "/c": newS3({ prefix: "kept/c", endpoint: `${s3.endpoint}/` }),
      },
      { mode: "write" },
    );
    await output(ws, "cd /a; echo 2 >> 'é f'; sed -i s/1/0/ 'é f'; mv 'é f' g; mv g /b; mv /b/g /c");
    const response = await s3.send("GET", "kept/c/g");
    expect(Object.fromEntries(response.headers)).toMatchObject({ ...metadata, "x-amz-tagging-count": "1" });
    expect([await response.text(), await s3.get("kept/b/g")]).toEqual(["0\n2\n", undefined]);
  });

  test("keys come from a profile, a profile's role, variables or an assumed role, and never unasked", async () => {
    const sts = await serve((_request, response) => {
      const keys = `<AccessKeyId>${S3_KEYS.accessKeyId}</AccessKeyId><SecretAccessKey>${S3_KEYS.secretAccessKey}</SecretAccessKey>`;
      const credentials = `<Credentials>${keys}<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>`;
      response.end(
        `<AssumeRoleResponse><AssumeRoleResult>${credentials}</AssumeRoleResult></AssumeRoleResponse>`,
      );
    });
    const roleArn = "arn:aws:iam::123456789012:role/writer";
    const logins = {
      profile: { profile: "work" },
      chained: { profile: "chained" },
      variables: { credentials: "aws" },
      role: { profile: "base", roleArn, externalId: "ticket" },
      absent: { profile: "absent" },
      unasked: {},
    };
    const mounts = Object.entries(logins).map(([name, login]) => [
      `/${name}`,
      { resource: "s3", config: { endpoint: s3.endpoint, bucket: s3.bucket, prefix: "logins", ...login } },
    ]);
    const env = {
      AWS_ENDPOINT_URL: sts.url,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_ACCESS_KEY_ID: S3_READER_KEYS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: S3_READER_KEYS.secretAccessKey,
    };
    const place = await scratch({ env, files: { "belay.yaml": { mounts: Object.fromEntries(mounts) } } });
    linkAddon(place.data, "s3");
    const keys = (id, secret) => `aws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n`;
    place.write(
      join(place.home, ".aws/credentials"),
      `[work]\n${keys(S3_KEYS.accessKeyId, S3_KEYS.secretAccessKey)}[base]\n${keys("base-id", "base-secret")}`,
    );
    place.write(
      join(place.home, ".aws/config"),
      `[profile chained]\nrole_arn = ${roleArn}\nsource_profile = base\nregion = eu-west-1\n`,
    );
    await s3.put("logins/f", "in\n");
    const { stdout, stderr } = await place.belay([
      "exec",
      "--trust",
      `for m in ${Object.keys(logins).join(" ")}; do cat /$m/f; done`,
    ]);
    expect(stdout, stderr).toBe("in\n".repeat(4));
    expect(stderr).toMatch(/AWS gave no credentials.*absent.*has no "accessKeyId"/s);
    expect(
      sts.requests.map(({ headers, body }) => [
        /base-id.*\/(.*)\/sts/.exec(headers.authorization)[1],
        new URLSearchParams(body).get("ExternalId"),
      ]),
    ).toEqual([
      ["eu-west-1", null],
      ["us-east-1", "ticket"],
    ]);
  });

  test("keys that may only read lose nothing in a move", async () => {
    await s3.put("guarded/f", "kept");
    const ws = mount(newS3({ prefix: "guarded", ...S3_READER_KEYS }), "write");
    for (const line of ["echo x > f", "mv f g", "rm f"])
      expect(await complaint(ws, line)).toMatch(/Permission denied.*Check the mount's keys/);
    expect(await output(ws, "ls; cat f")).toBe("f\nkept");
  });

  test("a server that is not running is not taken for an empty bucket", async () => {
    const host = `127.0.0.1:${await freePort()}`;
    const ws = mount(newS3({ endpoint: `http://${host}` }), "write");
    for (const line of ["ls", "cat f", "grep -r x .", "echo x > f"])
      expect(await complaint(ws, line)).toMatch(new RegExp(`Input/output error.*${host}`));
  });

  test("a write verb that serves s3 makes the mount show its change", async () => {
    await s3.put("tickets/T-1", "open\n");
    const ws = mount(newS3({ prefix: "tickets" }), "read");
    async function fn() {
      await s3.put("tickets/T-1", "closed\n");
      await s3.put("tickets/T-2", "follow-up\n");
    }
    const subcommands = [new CLISpec({ name: "close", write: true, fn })];
    ws.registerCli("desk", new CLISpec({ name: "desk", serves: ["s3"], subcommands }));
    expect(await output(ws, "cat *")).toBe("open\n");
    await s3.put("tickets/T-1", "not seen, since the mount is warm\n");
    expect(await output(ws, "cat *")).toBe("open\n");
    expect(await output(ws, "desk close > /dev/null; cat *")).toBe("closed\nfollow-up\n");
  });
});

describe("redis", () => {
  test("opens the keys that version 0.1.0 stored", async () => {
    const resource = newRedis();
    const stored = JSON.parse(readFileSync(join(ROOT, "test/formats/redis/keys.json"), "utf8"));
    for (const [name, value] of Object.entries(stored)) {
      const key = resource.config.prefix + name;
      if (typeof value === "string") await redis.send("SET", key, value);
      else await redis.send("HSET", key, ...Object.entries(value).flat());
    }
    const line = "find . | sort; echo three >> d/café; mv d e; cat blank e/café";
    expect(await output(mount(resource, "write"), line)).toBe(
      ".\n./blank\n./d\n./d/café\n./d/empty\none\ntwo\nthree\n",
    );
  });

  test("other clients' keys are neither shown nor touched, though the prefix would match them as a pattern", async () => {
    await redis.send("SET", "shop:file:/f", "theirs");
    await redis.send("RPUSH", "sh[o]p*:queue", "job");
    await redis.send("HSET", "shop:folder:/", "f", "theirs");
    const ws = mount(newRedis({ prefix: "sh[o]p*:" }), "write");
    expect(await output(ws, "ls -A; echo 1 > f; echo 2 > '*'; echo 3 > '[f]'; rm '*'; cat f")).toBe("1\n");
    expect(await output(ws, "rm f; ls")).toBe("[f]\n");
    expect(await redis.send("GET", "shop:file:/f")).toBe("theirs");
    expect(await redis.send("HGET", "shop:folder:/", "f")).toBe("theirs");
    expect(await redis.send("LRANGE", "sh[o]p*:queue", "0", "-1")).toEqual(["job"]);
  });

  test.each([
    ["file:/f", "echo x > f"],
    ["file:/f", "echo x >> f"],
    ["folder:/", "echo x > f"],
    ["folder:/", "ls"],
    ["folder:/d", "mkdir d"],
    ["version", "ls"],
  ])("a list at the key %s stops `%s`, and is kept", async (key, line) => {
    const resource = newRedis();
    const { prefix } = resource.config;
    await redis.send("RPUSH", prefix + key, "theirs");
    expect(await complaint(mount(resource, "write"), line)).toContain('Check "prefix"');
    expect(await redis.send("KEYS", `${prefix}*`)).toEqual([prefix + key]);
    expect(await redis.send("LRANGE", prefix + key, "0", "-1")).toEqual(["theirs"]);
  });

  test("a later layout is refused", async () => {
    await redis.send("SET", "later:version", "2");
    expect(await complaint(mount(newRedis({ prefix: "later:" }), "read"), "ls")).toContain("Update Belay");
  });

  test("each database has its own files", async () => {
    const inDatabase = (number) =>
      mount(newRedis({ url: `${redis.url}/${number}`, prefix: undefined }), "write");
    await output(inDatabase(1), "echo one > f");
    expect(await output(inDatabase(2), "ls")).toBe("");
    expect(await output(inDatabase(1), "cat f")).toBe("one\n");
  });

  test.each([
    [":not-the-password@", /Permission denied.*WRONGPASS/],
    ["", /Permission denied.*NOAUTH/],
  ])("the login %j is refused by every command, and not shown", async (login, cause) => {
    const ws = mount(newRedis({ url: `redis://${login}127.0.0.1:${redis.port}` }), "write");
    for (const line of ["ls", "cat f", "grep -r x .", "echo x > f"]) {
      const said = await complaint(ws, line);
      expect(said).toMatch(cause);
      expect(said).not.toContain("not-the-password");
    }
  });

  test("a server that stops is reported, and is used again once it is back", async () => {
    let own = await startRedis();
    onTestFinished(() => own.stop());
    const ws = mount(newRedis({ url: own.url }), "write");
    await output(ws, "echo 1 > f");
    await own.stop();
    for (const line of ["cat f", "ls", "echo 2 > f"]) {
      const said = await complaint(ws, line);
      expect(said).toContain(`Input/output error (Redis at 127.0.0.1:${own.port}`);
      for (const spelling of [REDIS_PASSWORD, encodeURIComponent(REDIS_PASSWORD)])
        expect(said).not.toContain(spelling);
    }
    own = await startRedis(own.port);
    expect(await output(ws, "echo 3 > g; cat g")).toBe("3\n");
  });
});

// It is here, and not with the cluster's other tests, because an S3 server is slow to start.
test("a cluster with a bucket keeps its artifacts there, and none on its server", async () => {
  const env = {
    BELAY_CLUSTER_URL: redis.url,
    BELAY_CLUSTER_S3_URL: `s3://${s3.bucket}/team/builds?endpoint=${s3.endpoint}`,
    BELAY_CLUSTER_S3_KEY_ID: S3_KEYS.accessKeyId,
    BELAY_CLUSTER_S3_SECRET: S3_KEYS.secretAccessKey,
  };
  const place = await scratch({ env, files: { in: "built" } });
  linkAddon(place.data);
  const { artifacts } = await withShop(place);
  const { digest } = await artifacts.put(place.path("in"));
  await artifacts.fetch(digest, place.path("out"));
  expect([place.read("out"), await s3.get(`team/builds/pieces/${digest}`)]).toEqual(["built", "built"]);
  expect([await artifacts.has("0".repeat(64)), await redis.send("KEYS", "belay:artifacts:*")]).toEqual([
    false,
    [],
  ]);
});
