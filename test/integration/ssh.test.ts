import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../support/ports.ts";
import { scratch } from "../support/scratch.ts";
import { complaint, contract, mount, output } from "../workspace/contract.ts";
import { folderWith } from "../workspace/folders.ts";
import { SSHResource, Workspace } from "../workspace/library.ts";
import { homeWith, linkAddon, START_TIMEOUT_MS, startSSH } from "./stores.ts";

const env = homeWith("ssh");
let server: Awaited<ReturnType<typeof startSSH>>;

beforeAll(async () => {
  server = await startSSH();
}, START_TIMEOUT_MS);

afterAll(() => server?.stop());

const served = (files = {}) => server.handOver(folderWith(files));

function newSSH(config = {}) {
  const { port, user, key } = server;
  const login = { host: "127.0.0.1", port, user, hostKey: key("host.pub"), privateKey: key("user") };
  return new SSHResource({ ...login, root: served(), ...config }, { env });
}

contract("ssh", newSSH);

describe("the host's key", () => {
  const entry = (key, hosts = `[127.0.0.1]:${server.port}`) => `${hosts} ${server.key(`${key}.pub`)}`;

  function withKnownHosts(text) {
    const knownHosts = join(folderWith({ known: text }), "known");
    return { hostKey: undefined, knownHosts };
  }

  test("is accepted by its fingerprint, or by any form of entry in known_hosts", async () => {
    const hashed = withKnownHosts(entry("host"));
    server.keygen("-H", "-f", hashed.knownHosts);
    const [fingerprint] = /SHA256:\S+/.exec(server.keygen("-l", "-f", "host.pub"));
    const configs = [
      { hostKey: fingerprint },
      hashed,
      withKnownHosts(`# mine\r\n${entry("stranger", "other")}${entry("host-ecdsa").replace("\n", "\r\n")}`),
      withKnownHosts(entry("host", "other,[127.0.*]:*")),
    ];
    for (const config of configs) await output(mount(newSSH(config), "read"), "ls");
  });

  test("is refused if it is unknown, changed or revoked, and nothing is written", async () => {
    const cases = [
      [withKnownHosts(""), /host key SHA256:\S+ is unknown/],
      [withKnownHosts(entry("host", "127.0.0.1")), /is unknown/],
      [withKnownHosts(entry("host", "*,![127.0.0.1]:*")), /is unknown/],
      [withKnownHosts(entry("stranger")), /not the one on record/],
      [{ hostKey: server.key("stranger.pub") }, /not the one on record/],
      [withKnownHosts(`${entry("host")}@revoked ${entry("host", "*")}`), /is revoked/],
    ];
    for (const [config, cause] of cases) {
      const resource = newSSH(config);
      expect(await complaint(mount(resource, "write"), "echo x > f")).toMatch(cause);
      expect(readdirSync(resource.config.root)).toEqual([]);
    }
  });
});

test("a wrong login, folder or port is named", async () => {
  const locked = server.key("locked");
  const cases = [
    [{ privateKey: server.key("stranger") }, /accepted no key or password/],
    [{ privateKey: locked }, /needs "passphrase"/],
    [{ privateKey: undefined, identityFile: "~/absent" }, /Check "identityFile"/],
    [{ root: join(served(), "absent") }, /Check "root"/],
    [{ port: await freePort() }, /SSH at 127.0.0.1.*ECONNREFUSED/],
  ];
  for (const [config, cause] of cases)
    expect(await complaint(mount(newSSH(config), "read"), "ls")).toMatch(cause);
  await output(mount(newSSH({ privateKey: locked, passphrase: "dummy-passphrase" }), "read"), "ls");
});

test("links are followed within the folder and never out of it, and an edit keeps the mode", async () => {
  const top = served({ "in/f": "1\n", "in/fixed": "kept", out: "private" });
  const root = join(top, "in");
  const links = { near: "f", whole: join(root, "f"), up: "../out", far: join(top, "out"), above: ".." };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  chmodSync(join(root, "f"), 0o750);
  chmodSync(join(root, "fixed"), 0o444);
  const ws = mount(newSSH({ root }), "write");
  expect(await output(ws, "echo 2 > near; ln -s f new; cat whole new")).toBe("2\n2\n");
  expect(statSync(join(root, "f")).mode & 0o777).toBe(0o750);
  for (const line of [
    "cat up",
    "cat far",
    "cat above/out",
    "echo x > up",
    "ln -s ../out mine",
    "echo x > fixed",
  ])
    expect(await complaint(ws, line)).toContain("Permission denied");
  expect(readFileSync(join(top, "out"), "utf8")).toBe("private");
});

test("two clients lose no appended line, and neither undoes the other's edit", async () => {
  const root = served({ f: "1\n" });
  const clients = [1, 2].map(() => mount(newSSH({ root }), "write"));
  await Promise.all(clients.map((ws) => output(ws, "cat f; for n in 1 2 3 4 5; do echo $n >> log; done")));
  expect(readFileSync(join(root, "log"), "utf8")).toHaveLength(20);
  writeFileSync(join(root, "f"), "2\n");
  expect(await complaint(clients[0], "sed -i s/1/one/ f")).toContain("Changed by another writer");
});

test("belay exec uses the keys in ~/.ssh, names a missing add-on, and its snapshot cannot log in unasked", async () => {
  const config = { host: "127.0.0.1", port: server.port, user: server.user, root: served({ f: "there\n" }) };
  const place = await scratch({
    files: { "belay.yaml": { mounts: { "/box": { resource: "ssh", config } } } },
  });
  place.write(join(place.home, ".ssh/id_ed25519"), server.key("user"));
  place.write(join(place.home, ".ssh/known_hosts"), `[127.0.0.1]:${server.port} ${server.key("host.pub")}`);
  const cat = () => place.belay(["exec", "--trust", "cat /box/f"]);
  expect((await cat()).stderr).toContain("belay addons install ssh");
  linkAddon(place.data, "ssh");
  expect(await cat()).toMatchObject({ stdout: "there\n", stderr: "", exitCode: 0 });
  await place.belay(["workspace", "snapshot", "s.tar", "--trust"]);
  await expect(Workspace.load(place.path("s.tar"))).rejects.toThrow("this machine's files or logins");
});
