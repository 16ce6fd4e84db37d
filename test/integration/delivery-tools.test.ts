// The example service, through real buf, npm and OpenTofu, on this machine and on a cluster.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { filesIn } from "../../src/delivery/files-in.ts";
import { callTool, say } from "../../src/testing.ts";
import { committed, MANIFEST } from "../delivery/support.ts";
import { eventually } from "../operations/support.ts";
import { BELAY, isRunning, ROOT } from "../support/scratch.ts";
import { linkAddon, START_TIMEOUT_MS, startRedis } from "./stores.ts";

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
  return withTools(await committed({ files, changed, env, ...options }));
}

describe("the example", () => {
  test("goes from .proto to a process in staging, and the agent parks before production", async () => {
    const script = [
      callTool("Bash", { command: "belay define --install --quiet" }),
      callTool("Bash", {
        command: "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm api",
      }),
      callTool("Bash", { command: "belay build --deploy -e staging --json --quiet" }),
      callTool("Bash", { command: "belay deploy -e live --plan-only --json --quiet" }),
      callTool("Bash", { command: "belay deploy -e live" }),
      say("Shipped."),
    ];
    const place = await shop({ script });
    await place.shell(`tar -czf services/greeter/protobuf.tgz -C '${MODULES}/@bufbuild' protobuf`);
    const started = new Set<number>();
    onTestFinished(() => [...started].filter(isRunning).forEach((pid) => void process.kill(pid)));
    async function greet(environment) {
      const { logs } = await place.json(`logs runtime -e ${environment}`);
      const [, pid, url] = /process (\d+), on (\S+)\n$/.exec(logs);
      started.add(Number(pid));
      return (await fetch(`${url}/?name=Ada`)).json();
    }

    const parked = await place.belay(["-p", "Ship the greeter.", "-y", "--json"]);
    expect(await greet("staging")).toEqual({ text: "Hello, Ada!", version: "1", environment: "staging" });
    expect([parked.exitCode, parked.json.error.code]).toEqual([3, "PRODUCTION_CONFIRMATION_REQUIRED"]);
    const [defined, , built, planned] = place.results();
    expect(Math.max(defined.length, built.length, planned.length)).toBeLessThan(1000);
    expect(JSON.parse(planned).deployments[0].plan).toBe("Plan: 1 to add, 0 to change, 0 to destroy.");
    expect((await place.json("logs runtime -e live")).error.code).toBe("NOT_FOUND");

    expect((await place.shell(parked.json.error.retry)).json.message).toBe("Shipped.");
    expect(await greet("live")).toEqual({ text: "Hello, Ada!", version: "1", environment: "live" });

    await place.run("environment set -e staging GREETING=Welcome --deploy");
    expect((await greet("staging")).text).toBe("Welcome, Ada!");
    expect([...started].map(isRunning)).toEqual([false, true, true]);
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

describe("on a cluster", () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    redis = await startRedis();
  }, START_TIMEOUT_MS);
  afterAll(() => redis?.stop());

  /** With a home of its own, as on another machine. Resolves to the function that stops it. */
  async function startWorker(place, name) {
    const home = join(place.root, name);
    mkdirSync(home);
    linkAddon(home);
    const env = { ...place.env, HOME: home, BELAY_HOME: home, TMPDIR: home };
    const child = spawn(process.execPath, [BELAY, "worker", "--lease", "3", "--json"], { cwd: home, env });
    const exited = once(child, "exit");
    const stop = (signal = undefined) => Promise.all([exited, child.kill(signal)]);
    onTestFinished(async () => void (await stop()));
    let output = "";
    child.stderr.on("data", (text) => (output += text));
    await eventually(() => expect(output).toContain('"ready"'));
    return stop;
  }

  const MAIN_TF = `variable "belay_artifact" {}
variable "token" {}
resource "terraform_data" "app" {
  triggers_replace = [file("\${var.belay_artifact}/app.txt"), var.token]
  provisioner "local-exec" { command = "sh ../deploy.sh" }
}`;

  test("versions, artifacts, variables, state and logs travel from one worker to the next", async () => {
    const changed = {
      "belay.yaml": MANIFEST.replace(/deploy:.*/, "deploy: { tofu: infra }"),
      "services/api/infra/main.tf": MAIN_TF,
      "services/api/proto/api/v1/api.proto": 'syntax = "proto3";\npackage api.v1;\nmessage Empty {}\n',
    };
    const place = withTools(await committed({ changed, env: { BELAY_CLUSTER_URL: redis.url } }));
    linkAddon(place.data);
    await place.git("init -q --bare ../remote && git remote add origin ../remote && git push -q origin main");
    await place.commit({ "services/api/app.txt": "unpushed" });
    expect((await place.json("build --commit HEAD")).error.code).toBe("NOT_PUSHED");
    await place.run("environment set -e live TOKEN=swordfish --confirm-production");

    const stopFirst = await startWorker(place, "first");
    expect((await place.json("define --install")).result.installed).toMatchObject([
      { language: "typescript" },
    ]);
    expect((await place.json("build --deploy -e live --confirm-production")).status).toBe("succeeded");
    await stopFirst();

    await startWorker(place, "second");
    expect((await place.json("deploy -e live --plan-only")).deployments[0].plan).toContain("No changes.");
    await place.run("environment set -e live TOKEN=barracuda --deploy --confirm-production");
    expect(place.deployed()).toEqual(["deploy live 1 first swordfish", "deploy live 1 first barracuda"]);
    const { logs } = await place.json("logs deploy");
    expect(logs).toContain("1 added, 0 changed, 1 destroyed");
    expect(logs).not.toMatch(/swordfish|barracuda/);
    expect(readdirSync(place.data)).not.toContain("operations");
    expect(readdirSync(place.data)).not.toContain("deployments");
  });

  test("another worker takes over a chain in its build, and none in its deploy", async () => {
    const changed = {
      "belay.yaml": MANIFEST.replace("shop", "crashes"),
      "services/api/build.sh":
        'echo "build $BELAY_VERSION" >> "$JOURNAL"; mkdir dist; [ $BELAY_VERSION != 1 ] || sleep 100',
      "services/api/deploy.sh": 'echo "deploy $BELAY_VERSION" >> "$JOURNAL"; sleep 100',
    };
    const place = await committed({ changed, env: { BELAY_CLUSTER_URL: redis.url } });
    linkAddon(place.data);
    const { name } = await place.json("build --deploy -e live --confirm-production --async");
    for (const step of ["build 1", "deploy 2"]) {
      const stop = await startWorker(place, step);
      await eventually(() => expect(place.deployed()).toContain(step));
      await stop("SIGKILL");
    }
    await startWorker(place, "last");
    expect((await place.json(`operations wait ${name}`)).error.code).toBe("WORKER_LOST");
    expect(place.deployed()).toEqual(["build 1", "build 2", "deploy 2"]);
    expect((await place.json("service view")).environments[1]).toMatchObject({
      status: "failed",
      operation: name,
    });
  });
});
