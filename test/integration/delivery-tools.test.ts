// The example service, through real buf, npm and OpenTofu, on this machine and on a cluster.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { filesIn } from "../../src/delivery/files-in.ts";
import { callTool, say } from "../../src/testing.ts";
import { committed, MANIFEST } from "../delivery/support.ts";
import { eventually } from "../operations/support.ts";
import { BELAY, isRunning, ROOT } from "../support/scratch.ts";
import { linkAddon, START_TIMEOUT_MS, startPostgres, startRedis } from "./stores.ts";

const MODULES = join(import.meta.dirname, "node_modules");
const EXAMPLE = join(ROOT, "examples/shop");
const PROTO = "services/greeter/proto/acme/shop/greeter/v1/greeter.proto";

function withTools(place) {
  place.env.PATH = [place.env.PATH, join(MODULES, ".bin"), process.env.BELAY_TEST_TOOLS].join(":");
  return place;
}

async function shop(options = {}) {
  const files = Object.fromEntries(
    filesIn(EXAMPLE).map((path) => [relative(EXAMPLE, path), readFileSync(path)]),
  );
  // The one package that npm would download is here already.
  const manifest = JSON.parse(files["services/greeter/package.json"].toString());
  const dependencies = { "@bufbuild/protobuf": "file:protobuf.tgz" };
  const changed = {
    "services/greeter/package.json": { ...manifest, dependencies },
  };
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const place = withTools(await committed({ files, changed, env, ...options }));
  // Its files are packed and unpacked at each step, so those that the server does not load are left out.
  const unused = "--exclude=cjs --exclude=commonjs --exclude='*.d.ts'";
  await place.shell(`tar -czf services/greeter/protobuf.tgz ${unused} -C '${MODULES}/@bufbuild' protobuf`);
  return place;
}

/** Reaches the shop's servers, which are stopped when the test ends. `homes` has the latest worker's data folder last. */
function greeter(homes) {
  const started = new Set<number>();
  onTestFinished(() => [...started].filter(isRunning).forEach((pid) => void process.kill(pid)));
  async function greet(environment) {
    const log = readFileSync(
      join(homes.at(-1), "deployments/acme/shop/greeter", environment, "runtime.log"),
      "utf8",
    );
    const [, pid, url] = /process (\d+), on (\S+)\n$/.exec(log);
    started.add(Number(pid));
    return (await fetch(`${url}/?name=Ada`)).json();
  }
  return { greet, started };
}

/** From version 1 in staging and live: a second goes to live, with a new greeting, and is rolled back. */
async function changeAndRollBack(place, greet) {
  await place.run("environment set -e live GREETING=Greetings --confirm-production");
  const second = await place.json("build --deploy -e live --confirm-production");
  expect(second.deployments).toMatchObject([
    { outputs: { pid_file: expect.stringMatching(/live\/data\/pid$/) } },
  ]);
  expect(await greet("live")).toEqual({ text: "Greetings, Ada!", version: "2", environment: "live" });
  expect((await place.json("logs deploy")).logs).toContain("1 added, 0 changed, 1 destroyed");
  await place.run("deploy -e live --rollback --confirm-production");
  expect(await greet("live")).toEqual({ text: "Greetings, Ada!", version: "1", environment: "live" });
}

describe("the example", () => {
  test("goes from .proto to staging, is promoted once a person agrees, and is rolled back", async () => {
    const script = [
      callTool("Bash", { command: "belay define --install --quiet" }),
      callTool("Bash", {
        command: "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm api",
      }),
      callTool("Bash", { command: "belay build --deploy -e staging --json --quiet" }),
      callTool("Bash", { command: "belay deploy -e live --plan-only --json --quiet" }),
      callTool("Bash", { command: "belay deploy --from staging -e live" }),
      say("Shipped."),
    ];
    const place = await shop({ script });
    const { greet, started } = greeter([place.data]);

    const parked = await place.belay(["-p", "Ship the greeter.", "-y", "--json"]);
    expect(await greet("staging")).toEqual({ text: "Hello, Ada!", version: "1", environment: "staging" });
    expect([parked.exitCode, parked.json.error.code]).toEqual([3, "PRODUCTION_CONFIRMATION_REQUIRED"]);
    const [defined, , built, planned] = place.results();
    expect(Math.max(defined.length, built.length, planned.length)).toBeLessThan(1000);
    expect(JSON.parse(planned).deployments[0].plan).toBe("Plan: 1 to add, 0 to change, 0 to destroy.");
    expect((await place.json("logs runtime -e live")).error.code).toBe("NOT_FOUND");

    expect((await place.shell(parked.json.error.retry)).json.message).toBe("Shipped.");
    expect(await greet("live")).toEqual({ text: "Hello, Ada!", version: "1", environment: "live" });

    await changeAndRollBack(place, greet);
    await place.run("teardown -e staging --approve");
    await eventually(() => expect([...started].map(isRunning)).toEqual([false, false, false, true]));
  });

  test("refuses lint problems and breaking changes, until they are a new major version", async () => {
    const place = await shop();
    const original = place.read(PROTO);
    const define = async (files, flags = "") => {
      await place.commit(files);
      return place.json(`define${flags}`);
    };
    expect((await place.json("define")).version).toBe("1.0.0");
    expect(await define({ [PROTO]: original.replace("string name", "string Name") })).toMatchObject({
      exitCode: 1,
      error: { code: "LINT_FAILED" },
      diagnostics: [{ file: PROTO, line: 10, rule: "FIELD_LOWER_SNAKE_CASE" }],
    });
    const broken = original.replace("  string version = 2;\n", "");
    expect(await define({ [PROTO]: broken }, " --dry-run")).toMatchObject({
      error: { code: "BREAKING_CHANGE" },
      diagnostics: [{ rule: "FIELD_NO_DELETE" }],
    });
    const added = original.replace("name = 1;", "name = 1;\n  string title = 2;");
    const saved = `\ufeff${added.replaceAll("\n", "\r\n")}`;
    expect((await define({ [PROTO]: saved })).version).toBe("1.1.0");
    const major = { [PROTO]: broken, [PROTO.replace("v1", "v2")]: broken.replace(".v1", ".v2") };
    expect(await define(major)).toMatchObject({
      version: "2.0.0",
      artifacts: [{ packageId: "acme.shop.greeter.v2" }],
    });

    await place.run("service new desk");
    await place.run("trust");
    const DESK = "services/desk/proto/acme/shop/desk/v1/desk.proto";
    place.edit(DESK, "\nservice", '\nimport "acme/shop/greeter/v1/greeter.proto";\n\nservice');
    place.edit(DESK, "PingRequest {}", "PingRequest {\n  acme.shop.greeter.v1.GreetRequest greet = 1;\n}");
    expect((await define({}, " desk --install")).version).toBe("1.0.0");
    expect(place.exists("services/desk/gen/typescript/acme/shop/greeter/v1/greeter_pb.js")).toBe(true);
    // What is wrong in the imported file is its own service's to answer for.
    const worse = broken.replace("string text", "string Text");
    expect((await define({ [PROTO]: worse }, " desk")).version).toBe("1.1.0");
    expect((await place.json("service versions desk --definitions")).count).toBe(2);
  });
});

test("a new service defines, installs, builds and deploys as it is, and names a tool that is missing", async () => {
  const place = await committed({ files: { "belay.yaml": "environments: { staging: }" } });
  await place.run("service new order-desk");
  await place.commit();
  await place.run("trust");
  expect((await place.json("define")).error).toMatchObject({
    code: "TOOL_MISSING",
    retry: "npm install -g @bufbuild/buf @bufbuild/protoc-gen-es",
  });

  const template = "version: v2\nplugins: [{ local: protoc-gen-es, out: gen/javascript, opt: target=js }]";
  await withTools(place).commit({ "services/order-desk/buf.gen.yaml": template });
  place.write("services/order-desk/proto/draft.proto", "not yet");
  expect((await place.json("define --dry-run", { env: { BELAY_TIER: "manual" } })).result.leftOut).toEqual([
    expect.stringContaining("1 uncommitted change"),
  ]);
  expect((await place.json("packages install")).error.retry).toBe("belay define order-desk");
  await place.run("define");
  place.write("services/order-desk/gen/javascript/mine.js", "mine");
  expect((await place.json("packages install")).error.code).toBe("ALREADY_EXISTS");
  await place.shell("rm -r services/order-desk/gen");
  expect((await place.json("packages install --language go")).error.message).toContain("only: javascript");
  expect((await place.json("packages install --language javascript")).version).toBe("1.0.0");
  expect(place.read("services/order-desk/gen/javascript/order_desk/v1/order_desk_pb.js")).toContain(
    "OrderDeskService",
  );
  await place.run("build --deploy");
  expect((await place.json("logs runtime")).logs).toContain("Version 1 for staging");
});

const MAIN_TF = `variable "belay_artifact" {}
variable "token" {}
resource "terraform_data" "app" {
  triggers_replace = [file("\${var.belay_artifact}/app.txt")]
  provisioner "local-exec" { command = "sh ../deploy.sh" }
}
output "token" {
  value     = var.token
  sensitive = true
}
variable "pin" { default = "" }
variable "password" { default = "" }
output "plain" { value = [try(tonumber(var.pin), 0), jsonencode(var.password), 8080] }`;

test("a second machine creates nothing again, and deploys once a backend has the state", async () => {
  const changed = {
    "belay.yaml": MANIFEST.replace(/deploy:.*/, "deploy: { tofu: infra }"),
    "services/api/infra/main.tf": MAIN_TF,
  };
  const place = withTools(await committed({ changed }));
  const DEPLOY = "build --deploy -e live --confirm-production --trust";
  const SET = "environment set -e live TOKEN=swordfish --confirm-production";
  const teammate = (line) =>
    place.json(line, { cwd: "../clone", env: { BELAY_HOME: place.path("../other") } });
  await place.git("clone -q . ../clone");
  expect((await place.json(DEPLOY, { env: { CI: "true" } })).error.message).toContain(
    "lost with this CI machine",
  );
  await place.run(SET);
  expect(await place.json(DEPLOY)).toMatchObject({
    deployments: [{ outputs: { token: "<sensitive>" } }],
    warnings: [expect.stringContaining("Commit and push belay.deployed.json")],
  });
  await place.commit();
  // It is only fetched, and not in the teammate's working tree.
  await place.git("-C ../clone fetch -q");
  expect((await teammate(DEPLOY)).error).toMatchObject({
    code: "STATE_MISSING",
    message: expect.stringMatching(/cluster.*OpenTofu backend/),
  });

  const backend = (name) =>
    `terraform {\n  backend "local" { path = "${place.path(`../${name}.tfstate`)}" }\n}`;
  await place.commit({ "services/api/infra/backend.tf": backend("shared") });
  expect((await place.json(`${DEPLOY} --plan-only`)).deployments[0].plan).toContain("No changes.");
  expect((await place.json(DEPLOY)).warnings).toContain("The state has moved to the local backend.");
  await place.commit();
  expect((await place.json("deploy -e live --rollback --confirm-production")).error.code).toBe(
    "STATE_MISSING",
  );
  await place.git("-C ../clone pull -q");
  expect((await teammate(DEPLOY)).error.message).toContain("not set here: TOKEN");
  await teammate(SET);
  expect((await teammate(DEPLOY)).status).toBe("succeeded");

  const stateOfLive = place.read("../shared.tfstate");
  await place.run("environment set -e staging TOKEN=other PIN=123456789012 PASSWORD=salt&pepper");
  const staged = await place.json("deploy -e staging --from live --trust");
  expect(staged.deployments[0].outputs.plain).toEqual(["<REDACTED>", '"<REDACTED>"', 8080]);
  expect((await place.run("logs deploy")).stdout).not.toContain("pepper");
  expect((await place.json("teardown -e staging --approve --trust")).status).toBe("succeeded");
  expect(place.read("../shared.tfstate")).toBe(stateOfLive);

  place.write("../clone/services/api/app.txt", "newer");
  await place.git("-C ../clone commit -qam newer");
  await teammate(`${DEPLOY} --commit HEAD`);
  // The refusal is no failed deploy, after which the next would go through.
  const REDEPLOY = "environment set -e live A=1 --deploy --confirm-production --trust";
  expect((await place.json(REDEPLOY)).error.code).toBe("VERSION_CHANGED");
  expect((await place.json("service view")).environments[1].status).toBe("deployed");
  expect((await place.json("deploy -e staging --from live --trust")).error.code).toBe("VERSION_CHANGED");

  await place.shell("rm ../shared.tfstate");
  expect((await teammate("deploy -e live --confirm-production --trust")).error.code).toBe("STATE_MISSING");
  expect(place.deployed()).toEqual([
    "deploy live 1 first swordfish",
    "deploy staging 2 first other",
    "deploy live 2 newer swordfish",
  ]);
});

test("a TF_WORKSPACE that every environment would share is refused, until one takes it for its own", async () => {
  const changed = {
    "belay.yaml": MANIFEST.replace(/deploy:.*/, "deploy: { tofu: infra }"),
    "services/api/infra/main.tf": 'terraform {\n  backend "inmem" {}\n}',
  };
  const place = withTools(await committed({ changed, env: { TF_WORKSPACE: "default" } }));
  const { error } = await place.json("build --deploy -e staging --trust");
  expect(error.code).toBe("WORKSPACE_SHARED");
  expect((await place.shell(error.retry)).exitCode).toBe(0);
  expect((await place.json("deploy -e staging --trust")).status).toBe("succeeded");
  const live = await place.json("deploy -e live --confirm-production --trust");
  expect(live.error.code).toBe("WORKSPACE_SHARED");
});

describe.each([
  ["Redis", startRedis],
  ["PostgreSQL", startPostgres],
])("on a cluster on %s", (_name, start) => {
  let server: Awaited<ReturnType<typeof start>>;
  let key: string;
  beforeAll(async () => {
    server = await start();
  }, START_TIMEOUT_MS);
  afterAll(() => server?.stop());

  /** Points a place at the cluster. The first makes its key. */
  async function joinCluster(place) {
    linkAddon(place.data);
    place.env.BELAY_CLUSTER_URL = server.url;
    if (key) return place.run("environment key add", { stdin: key });
    expect((await place.json("build")).error.retry).toBe("belay environment key new");
    await place.run("environment key new");
    key = (await place.run("environment key show")).stdout;
  }

  /** With a home of its own, as on another machine. */
  async function startWorker(place, name) {
    const home = join(place.root, name);
    mkdirSync(home);
    linkAddon(home);
    const env = { ...place.env, HOME: home, BELAY_HOME: home, TMPDIR: home, BELAY_CLUSTER_KEY: key };
    const child = spawn(process.execPath, [BELAY, "worker", "--lease", "3", "--json"], { cwd: home, env });
    const exited = once(child, "exit");
    const stop = (signal = undefined) => Promise.all([exited, child.kill(signal)]);
    onTestFinished(async () => void (await stop("SIGKILL")));
    let output = "";
    child.stderr.on("data", (text) => (output += text));
    await eventually(() => expect(output).toContain('"ready"'));
    return { home, child, stop };
  }

  test("the example is staged, promoted and rolled back, as its versions and state travel between workers", async () => {
    const place = await shop();
    await place.commit();
    await joinCluster(place);
    await place.git("init -q --bare ../remote && git remote add origin ../remote && git push -q origin main");
    const first = await startWorker(place, "first");
    const homes = [first.home];
    const { greet } = greeter(homes);
    await place.run("define --install");
    await place.commit();
    expect((await place.json("build --commit HEAD")).error.code).toBe("NOT_PUSHED");
    await place.git("push -q origin main");
    await place.run("build --deploy -e staging");
    expect((await greet("staging")).version).toBe("1");
    await place.run("deploy --from staging -e live --confirm-production");
    expect(await greet("live")).toEqual({ text: "Hello, Ada!", version: "1", environment: "live" });
    await first.stop();

    homes.push((await startWorker(place, "second")).home);
    await changeAndRollBack(place, greet);
    expect(readdirSync(place.data).filter((name) => /operations|deployments/.test(name))).toEqual([]);

    const keyless = { env: { BELAY_HOME: place.path("../keyless") } };
    linkAddon(keyless.env.BELAY_HOME);
    expect((await place.json("service versions", keyless)).count).toBe(2);
    for (const line of ["worker", "deploy -e staging --trust", "environment set -e staging A=1"])
      expect((await place.json(line, keyless)).error.code).toBe("KEY_MISSING");
    const alone = await place.json("build --deploy -e staging", { env: { BELAY_CLUSTER_URL: "" } });
    expect(alone.error.message).toContain("on a cluster. Set BELAY_CLUSTER_URL");
  });

  // What follows is alike on both servers.
  if (start !== startRedis) return;

  test("another worker takes over a chain in its build, none in its deploy, and none overlaps a frozen one", async () => {
    const changed = {
      "belay.yaml": MANIFEST.replace("shop", "crashes"),
      "services/api/build.sh":
        'echo "build $BELAY_VERSION" >> "$JOURNAL"; mkdir dist; [ $BELAY_VERSION != 1 ] || sleep 100',
      "services/api/deploy.sh":
        'echo "deploy $BELAY_VERSION" >> "$JOURNAL"; [ -e "$JOURNAL.quick" ] || sleep 100',
    };
    const place = await committed({ changed });
    await joinCluster(place);
    const { name } = await place.json("build --deploy -e live --confirm-production --async");
    const killed = await startWorker(place, "killed");
    await eventually(() => expect(place.deployed()).toContain("build 1"));
    await killed.stop("SIGKILL");
    const frozen = await startWorker(place, "frozen");
    await eventually(() => expect(place.deployed()).toContain("deploy 2"));
    frozen.child.kill("SIGSTOP");
    await startWorker(place, "last");
    expect((await place.json(`operations wait ${name}`)).error.code).toBe("WORKER_LOST");
    const { error } = await place.json("deploy -e live --confirm-production");
    expect([error.code, place.deployed()]).toEqual([
      "ENVIRONMENT_LOCKED",
      ["build 1", "build 2", "deploy 2"],
    ]);
    expect((await place.json("service view")).environments[1]).toMatchObject({
      status: "failed",
      operation: name,
    });

    await frozen.stop("SIGKILL");
    place.write("../journal.quick", "");
    expect((await place.shell(`${error.retry} --confirm-production`)).exitCode).toBe(0);
    expect((await place.json("deploy -e live --confirm-production")).status).toBe("succeeded");
  });

  test("takes what the release stored on one machine, and refuses a record that it has not signed", async () => {
    const place = await committed({ changed: { "belay.yaml": MANIFEST.replace("shop", "moved") } });
    const stored = join(ROOT, "test/formats/services/home/belay/operations");
    cpSync(join(stored, "artifacts"), join(place.data, "operations/artifacts"), { recursive: true });
    const records = join(place.data, "operations/records/delivery%2Facme%2Fmoved");
    cpSync(join(stored, "records/delivery%2Facme%2Fshop"), records, { recursive: true });
    await joinCluster(place);
    expect((await place.json("build --deploy -e staging")).error.retry).toBe("belay context adopt");
    await place.run("context adopt");
    const REVEAL = "environment variables -e staging --reveal --approve";
    expect((await place.json(REVEAL)).items).toEqual([{ name: "GREETING", value: "hello-there" }]);
    expect((await place.json("service versions")).items).toMatchObject([
      { version: "1", environments: ["staging"] },
    ]);

    // This is also how the release stored variables on a cluster.
    const plain = readFileSync(join(records, "environments%2Fstaging.json"), "utf8");
    const record = ["belay:records:delivery/acme/moved", "environments/staging"];
    await server.send("HSET", ...record, plain);
    expect((await place.json(REVEAL)).error.code).toBe("NOT_SIGNED");
    await place.run("environment key new");
    key = (await place.run("environment key show")).stdout;
    expect((await place.json(REVEAL)).items).toEqual([{ name: "GREETING", value: "hello-there" }]);
    expect(String(await server.send("HGET", ...record))).not.toContain("hello-there");
  });
});
