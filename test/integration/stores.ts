// Redis, PostgreSQL, OpenSSH and an S3 server on loopback, with a client that is not Belay's.

import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import {
  chownSync,
  lchownSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { connect } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createClient } from "@redis/client";
import { AwsClient } from "aws4fetch";
import pg from "pg";
import { afterAll } from "vitest";
import { ADDONS } from "../../src/core/addons.ts";
import { freePort } from "../support/ports.ts";

export const START_TIMEOUT_MS = 240_000;

export const REDIS_PASSWORD = "p@ss/word:of#redis";
const POSTGRES_PASSWORD = "p@ss/word:of#postgres";
export const S3_KEYS = { accessKeyId: "writer-key-id", secretAccessKey: "writer/secret+key" };
export const S3_READER_KEYS = { accessKeyId: "reader-key-id", secretAccessKey: "reader/secret+key" };

/** For a server that refuses to run as root. */
export const NOT_ROOT = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** SeaweedFS also listens this far above each port that it is given. */
const GRPC_OFFSET = 10_000;

/** Stands in for `belay addons install`, with the same packages. */
export function linkAddon(home, name = "cluster") {
  const folder = join(home, "addons", name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ private: true, dependencies: ADDONS[name].packages }),
  );
  writeFileSync(
    join(folder, "index.mjs"),
    [ADDONS[name].main]
      .flat()
      .map((module) => `export * from "${module}";\n`)
      .join(""),
  );
  symlinkSync(join(import.meta.dirname, "node_modules"), join(folder, "node_modules"));
}

/** The variables of a home that has these add-ons. It goes once the file's tests have run. */
export function homeWith(...addons) {
  const home = mkdtempSync(join(tmpdir(), "belay-test-"));
  afterAll(() => rmSync(home, { recursive: true, force: true }));
  for (const name of addons) linkAddon(home, name);
  return { HOME: home, BELAY_HOME: home };
}

/** Runs a server in a folder of its own until `check` passes, and gives the function that stops it. */
export async function startServer(
  name,
  args,
  files,
  check,
  { user = undefined, setUp = undefined, env = {}, signal = "SIGKILL" } = {},
) {
  const tools = process.env.BELAY_TEST_TOOLS;
  if (!tools) throw new Error(`Set BELAY_TEST_TOOLS to the folder that holds ${name}, as .ci/run does.`);
  const folder = mkdtempSync(join(tmpdir(), "belay-test-"));
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content);
  if (user)
    for (const file of [".", ...Object.keys(files)]) chownSync(join(folder, file), user.uid, user.gid);
  const options = { cwd: folder, env: { HOME: folder, TMPDIR: folder, ...env }, ...user };
  if (setUp) execFileSync(join(tools, setUp[0]), setUp.slice(1), options);
  const child = spawn(join(tools, name), typeof args === "function" ? args(folder) : args, options);
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  await once(child, "spawn");
  const closed = once(child, "close");
  async function stop() {
    child.kill(signal);
    await closed;
    rmSync(folder, { recursive: true, force: true });
  }
  // Short of the hook's own limit, so that the server is stopped and its log is shown.
  const deadline = Date.now() + START_TIMEOUT_MS - 20_000;
  while (true) {
    try {
      await check();
      return stop;
    } catch (cause) {
      if (child.exitCode !== null || Date.now() > deadline) {
        await stop();
        throw new Error(`${name} did not start:\n${log.slice(-4000)}`, { cause });
      }
      await setTimeout(100);
    }
  }
}

export async function startRedis(wantedPort = 0) {
  const port = await freePort(wantedPort);
  const url = `redis://:${encodeURIComponent(REDIS_PASSWORD)}@127.0.0.1:${port}`;
  async function send(...words) {
    const client = createClient({ url, RESP: 2, socket: { reconnectStrategy: false } });
    await client.on("error", () => {}).connect();
    return client.sendCommand(words).finally(() => client.destroy());
  }
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--requirepass", REDIS_PASSWORD];
  return { port, url, send, stop: await startServer("redis-server", args, {}, () => send("PING")) };
}

export async function startPostgres() {
  const port = await freePort();
  const url = `postgres://belay:${encodeURIComponent(POSTGRES_PASSWORD)}@127.0.0.1:${port}/postgres`;
  async function query(text) {
    const client = new pg.Client(url).on("error", () => {});
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  const options = {
    user: NOT_ROOT,
    setUp: "initdb -D data -U belay --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync".split(
      " ",
    ),
    // This one ends its children too, at once.
    signal: "SIGQUIT",
  };
  const args = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F"];
  const stop = await startServer(
    "postgres",
    args,
    { password: POSTGRES_PASSWORD },
    () => query("select 1"),
    options,
  );
  return { port, url, query, stop };
}

/** It lets in the user whom it runs as, by the key `user` or `locked`, and offers only SFTP. */
export async function startSSH() {
  const keys = mkdtempSync(join(tmpdir(), "belay-test-"));
  const keygen = (...args) =>
    execFileSync(join(process.env.BELAY_TEST_TOOLS, "ssh-keygen"), ["-q", ...args], {
      cwd: keys,
      stdio: "pipe",
    });
  for (const name of ["host", "user", "stranger"]) keygen("-t", "ed25519", "-N", "", "-f", name);
  keygen("-t", "ecdsa", "-N", "", "-f", "host-ecdsa");
  keygen("-t", "ed25519", "-a", "1", "-N", "dummy-passphrase", "-f", "locked");
  const key = (name) => readFileSync(join(keys, name), "utf8");
  writeFileSync(join(keys, "authorized"), key("user.pub") + key("locked.pub"));
  const port = await freePort();
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${keys}/host`,
    `HostKey ${keys}/host-ecdsa`,
    `AuthorizedKeysFile ${keys}/authorized`,
    "StrictModes no",
    "PidFile none",
    "PasswordAuthentication no",
    "PerSourcePenalties no",
    "Subsystem sftp internal-sftp",
    "ForceCommand internal-sftp",
  ];
  async function check() {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "data").finally(() => socket.destroy());
  }
  // As root it would need an account of its own to separate privileges with. It takes `nobody` for locked.
  const name = process.getuid() === 0 ? "daemon" : userInfo().username;
  const idOf = (flag) => Number(execFileSync("id", [flag, name]));
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  /** Gives a folder to the user whom the server runs as. */
  function handOver(folder) {
    for (const each of user ? [".", ...readdirSync(folder, { recursive: true })] : [])
      lchownSync(join(folder, each), user.uid, user.gid);
    return folder;
  }
  handOver(keys);
  const kill = await startServer(
    "sshd",
    ["-D", "-e", "-f", "sshd_config"],
    { sshd_config: settings.join("\n") },
    check,
    { user },
  );
  const stop = () => kill().finally(() => rmSync(keys, { recursive: true }));
  return { port, user: name, key, keygen, handOver, stop };
}

/** Both ports of each pair lie below those that the system hands out, so no other test takes one meanwhile. */
async function freePortPairs(count) {
  const ports = new Set();
  while (ports.size < count) {
    const port = randomInt(12_000, 22_000);
    const tries = await Promise.allSettled([freePort(port), freePort(port + GRPC_OFFSET)]);
    if (tries.every(({ status }) => status === "fulfilled")) ports.add(port);
  }
  return [...ports];
}

const identity = (name, { accessKeyId, secretAccessKey }, actions) => ({
  name,
  credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }],
  actions,
});

export async function startS3() {
  const [master, volume, filer, port] = await freePortPairs(4);
  const [endpoint, bucket] = [`http://127.0.0.1:${port}`, "belay"];
  const client = new AwsClient({ ...S3_KEYS, service: "s3", region: "us-east-1", retries: 0 });
  function send(method, key, body = undefined, headers = {}) {
    const path = key && `/${key.split("/").map(encodeURIComponent).join("/")}`;
    const signal = AbortSignal.timeout(15_000);
    return client.fetch(`${endpoint}/${bucket}${path}`, { method, body, headers, signal });
  }
  async function put(key, body, headers = {}) {
    const response = await send("PUT", key, body, headers);
    const text = await response.text();
    if (!response.ok) throw new Error(`PUT ${key} answered ${response.status}: ${text}`);
  }
  /** Undefined if there is no such object. */
  async function get(key) {
    const response = await send("GET", key);
    const text = await response.text();
    return response.ok ? text : undefined;
  }
  // The port answers some time before there is a volume to store an object in.
  async function check() {
    await (await send("PUT", "")).text();
    await put("ready", "yes");
  }
  const identities = [
    identity("writer", S3_KEYS, ["Admin", "Read", "Write", "List"]),
    identity("reader", S3_READER_KEYS, ["Read", "List"]),
  ];
  const args = [
    ...["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"],
    ...[`-master.port=${master}`, `-volume.port=${volume}`, `-filer.port=${filer}`],
    ...["-s3", `-s3.port=${port}`, "-s3.port.iceberg=0", "-s3.config=s3.json"],
    ...["-master.volumeSizeLimitMB=64", "-volume.max=20"],
  ];
  const kill = await startServer("weed", args, { "s3.json": JSON.stringify({ identities }) }, check);
  async function stop() {
    await kill();
    // It names a socket in /tmp after each port, and removes them only in a slow, orderly exit.
    const grpc = Object.entries({ master, volume, filer, s3: port }).map(
      ([part, at]) => `${part}-grpc-${at + GRPC_OFFSET}`,
    );
    for (const name of [...grpc, `filer-${filer}`, `s3-${port}`])
      rmSync(`/tmp/seaweedfs-${name}.sock`, { force: true });
  }
  return { endpoint, bucket, send, put, get, stop };
}
