import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { filesIn } from "../../src/delivery/files-in.ts";
import { trustFile } from "../../src/project/trust.ts";
import { callTool, say } from "../../src/testing.ts";
import { overStdio } from "../commands/mcp/support.ts";
import { committed, MANIFEST, product } from "../delivery/support.ts";
import { eventually } from "../operations/support.ts";
import { isRunning } from "../support/scratch.ts";

const APP = "services/api/app.txt";
const bash = (command) => callTool("Bash", { command });

describe("build", () => {
  test("takes the latest pushed commit, never the working tree, and says what it leaves out", async () => {
    const place = await committed();
    await place.git("init -q --bare ../remote && git remote add origin ../remote");
    expect((await place.json("build")).error).toMatchObject({
      code: "NOT_PUSHED",
      retry: "git push -u origin main",
    });
    await place.git("push -q origin main");
    const second = await place.commit({ [APP]: "second" });
    place.write(APP, "uncommitted");

    const built = await place.run("build --json", { cwd: "services/api" });
    const { version, artifacts, next } = JSON.parse(built.stdout);
    expect([version, artifacts[0].commit, built.stdout.length < 1000]).toEqual(["1", place.first, true]);
    expect(built.stderr).toMatch(/leaves out 1 uncommitted change.*leaves out 1 unpushed commit/s);
    expect((await place.json(`build --commit ${second} --branch main`)).error.code).toBe("NOT_FOUND");
    await place.run("build --commit HEAD --deploy -e staging");
    await place.shell(next);
    expect(place.deployed()).toEqual(["deploy staging 2 second", "deploy staging 1 first"]);
    expect(await place.json("service view")).toMatchObject({
      built: { version: "2", commit: second },
      environments: [{ id: "staging", version: "1", status: "deployed" }, { status: "empty" }],
    });

    const queued = await place.run("build --branch main --async --json");
    const waited = await place.run(`operations wait ${queued.json.name} --json`);
    expect(waited.json.artifacts).toEqual(artifacts);
    for (const said of [queued.stderr, waited.stderr, waited.json.warnings.join()])
      expect(said).toContain("leaves out 1 unpushed commit");
    await place.git("commit -qam third && git push -q origin main");
    await place.commit({ "lib/fix.txt": "fix" });
    expect((await place.json("build --async")).warnings).toEqual([
      expect.stringContaining("1 unpushed commit outside services/api"),
    ]);
    expect((await place.run("logs build --follow")).stdout).toMatch(/built 4\n.*Storing the artifact\n$/s);
  });

  test.each([
    ["seq 5000; echo no space left >&2; exit 7", "BUILD_FAILED", "no space left"],
    ["no-such-compiler", "TOOL_MISSING", "no-such-compiler"],
    ["true", "BUILD_FAILED", "left no 'dist'"],
    ["mkdir dist; ln -s ../app.txt dist/app.txt", "BUILD_FAILED", "would not travel"],
  ])("that runs `%s` fails, stores nothing and deploys nothing", async (script, code, cause) => {
    const place = await committed({ changed: { "services/api/build.sh": script } });
    const { name, error, exitCode } = await place.json("build --deploy -e staging");
    expect([exitCode, error.code, error.retry]).toEqual([1, code, `belay logs build ${name}`]);
    expect(error.message.slice(0, 700)).toContain(cause);
    expect((await place.json("logs build")).logs).toContain(cause);
    expect([(await place.json("service view")).built, place.deployed()]).toEqual([undefined, []]);
    expect(JSON.parse(place.read("belay.deployed.json")).deployed).toEqual({});
  });

  test("hands a Dockerfile to docker, and the image's name to the deploy", async () => {
    const changed = {
      "belay.yaml": MANIFEST.replace(/ +build:.*\n/, ""),
      "services/api/Dockerfile": "FROM scratch",
      "services/api/deploy.sh": 'cd "$BELAY_ARTIFACT"; echo $(cat image) $(cat image-id) > "$JOURNAL"',
      "../bin/docker": '#!/bin/sh\necho "$1 $(cat "$6/Dockerfile")" > "$5"',
    };
    const place = await committed({ changed });
    await place.shell("chmod +x ../bin/docker");
    await place.run("build --deploy -e staging");
    expect(place.deployed()).toEqual(["acme-shop-api:1 build FROM scratch"]);
  });

  test("can be cancelled, and then is no version", async () => {
    const place = await committed({
      changed: { "services/api/build.sh": 'echo $$ > "$JOURNAL"; exec sleep 100' },
    });
    const { name } = await place.json("build --async");
    await eventually(() => expect(place.deployed()).toEqual([expect.stringMatching(/\d/)]));
    expect((await place.json(`operations cancel ${name}`)).status).toBe("cancelled");
    expect([isRunning(Number(place.deployed()[0])), (await place.json("service view")).built]).toEqual([
      false,
      undefined,
    ]);
  });
});

describe("deploy", () => {
  test("passes the variables, masks them in every log, and follows a change of them", async () => {
    const place = await committed();
    await place.run("environment set -e staging TOKEN=hunter2");
    const { name, logsUri } = await place.json("build --deploy -e staging");
    for (const line of [`logs deploy ${name}`, "logs deploy", `logs ${logsUri}`, "logs runtime -e staging"])
      expect((await place.run(line)).stdout).toContain("deploy staging 1 first <REDACTED>");
    const { child } = place.start(["logs", "runtime", "-e", "staging", "--follow"]);
    onTestFinished(() => void child.kill());
    let followed = "";
    child.stdout.on("data", (text) => (followed += text));
    await eventually(() => expect(followed).toContain("first"));
    await place.commit({ [APP]: "second" });
    await place.run("build");
    expect(
      (await place.json("environment set -e staging TOKEN=changed --service api --deploy")).version,
    ).toBe("1");
    await eventually(() => expect(followed).toBe("deploy staging 1 first <REDACTED>\n".repeat(2)));
    expect(place.deployed()).toEqual(["deploy staging 1 first hunter2", "deploy staging 1 first changed"]);
  });

  test("leaves what it starts running, reads its own logs command, and stops at the first failure", async () => {
    const changed = {
      "belay.yaml": `${MANIFEST.replace("plan: sh plan.sh", "logs: cat app.txt")}  qa: {}\n  demo: {}\n`,
      "services/api/deploy.sh":
        '[ $BELAY_ENVIRONMENT != qa ] || exit 4\nsleep 100 >/dev/null 2>&1 &\necho $! >> "$JOURNAL"',
    };
    const place = await committed({ changed });
    onTestFinished(() => place.deployed().forEach((pid) => void process.kill(Number(pid))));
    expect(await place.json("build --deploy -e staging -e qa -e demo")).toMatchObject({
      exitCode: 1,
      version: "1",
      error: { code: "DEPLOY_FAILED" },
      deployments: [
        { environment: "staging", status: "deployed" },
        { environment: "qa", status: "failed" },
      ],
    });
    const { items } = await place.json("environment list");
    expect(items.map(({ status }) => status)).toEqual(["deployed", "empty", "failed", "empty"]);
    place.write(APP, "uncommitted");
    expect((await place.json("logs runtime -e staging")).logs).toBe("first");
    expect((await place.run("logs runtime -e staging --follow --jsonl")).stdout).toBe('{"line":"first"}\n');
    // Without a plan command, a plan runs nothing. By its end, the first worker is long gone.
    expect((await place.json("deploy -e demo --plan-only")).deployments[0].plan).toContain(
      'no "plan" command',
    );
    expect((await place.json("logs deploy")).logs).toContain('no "plan" command');
    expect(place.deployed().map((pid) => isRunning(Number(pid)))).toEqual([true]);
  });
});

describe("the version", () => {
  test("is this branch's, whatever was previewed or built elsewhere", async () => {
    const place = await committed();
    await place.run("build");
    await place.git("checkout -qb trial");
    await place.commit({ [APP]: "trial" });
    expect((await place.json("deploy -e staging")).error.message).toMatch(
      /no build of the branch trial.*branch main/,
    );
    await place.git("checkout -q main");
    const preview = await place.json("build --branch trial --deploy --plan-only -e staging");
    expect([preview.version, place.exists("belay.deployed.json")]).toEqual([undefined, false]);
    expect((await place.json("build --branch trial")).version).toBe("2");
    await place.commit({ "services/api/fix.txt": "fix" });
    expect((await place.json("deploy -e staging")).warnings[0]).toContain("leaves out 1 later commit");
    expect(place.deployed()).toEqual(["deploy staging 1 first"]);
    await place.git("checkout -q --detach trial");
    expect((await place.json("deploy -e live")).error.retry).toContain("--version 2");
  });

  test("is promoted, shown in the question, bound to the answer, rolled back and torn down", async () => {
    const changed = {
      "belay.yaml": MANIFEST.replace("plan: sh plan.sh", `destroy: 'echo gone >> "$JOURNAL"'`),
    };
    const place = await committed({ changed });
    const question = async (line) => (await place.json(line)).error;
    await place.run("build --deploy -e staging -e live --confirm-production");
    place.write(APP, "second");
    await place.git("commit -qam 'Fix the totals'");
    await place.run("build --deploy -e staging");
    const promotion = await question("deploy --from staging -e live");
    expect(promotion.details.preview).toMatch(
      /version 2 \(branch main, commit .*live has version 1 .*adds 1 commit:\n {2}\w+ Fix the totals$/s,
    );
    const redeploy = await question("environment set -e live TOKEN=new --deploy");

    const hook = async (command) => {
      const event = {
        hook_event_name: "PreToolUse",
        cwd: place.project,
        tool_name: "Bash",
        tool_input: { command },
      };
      const { json } = await place.run("plugin hook claude-code --stdin", { stdin: JSON.stringify(event) });
      return json.hookSpecificOutput;
    };
    expect(await hook("belay deploy -e live --confirm-production")).toMatchObject({
      permissionDecision: "ask",
      permissionDecisionReason: expect.stringContaining("Fix the totals"),
      updatedInput: { command: "belay deploy -e live --confirm-production api --version 2" },
    });
    const answers = [];
    for (const end of ["", " --version $V", " --version 2"])
      answers.push(
        (await hook(`belay build && belay deploy -e live --confirm-production${end}`)).permissionDecision,
      );
    expect(answers).toEqual(["deny", "deny", "ask"]);

    await place.shell(promotion.retry);
    expect((await place.shell(redeploy.retry)).json.error.code).toBe("VERSION_CHANGED");
    // The journal cannot be written, so this one fails, and the next goes to the same version.
    const failed = await place.json("deploy -e staging --rollback", { env: { JOURNAL: place.root } });
    expect([failed.status, (await place.json("deploy -e staging --rollback")).version]).toEqual([
      "failed",
      "1",
    ]);
    expect((await place.shell(promotion.retry)).json.error.code).toBe("VERSION_CHANGED");
    expect((await question("deploy -e staging --rollback")).message).toContain("No earlier version");
    expect((await question("deploy -e live --rollback")).details.preview).toContain("takes back 1 commit");
    expect((await place.json("service versions")).items).toMatchObject([
      { version: "2", branch: "main", environments: ["live"] },
      { version: "1", environments: ["staging"] },
    ]);

    expect((await question("teardown -e staging")).code).toBe("APPROVAL_REQUIRED");
    await place.shell((await question("teardown -e live --approve")).retry);
    expect(place.deployed().slice(3)).toEqual(["deploy live 2 second", "deploy staging 1 first", "gone"]);
    expect(Object.keys(JSON.parse(place.read("belay.deployed.json")).deployed)).toEqual(["staging/api"]);

    place.edit("belay.yaml", "staging:", "test:");
    expect((await question("deploy -e test")).message).toContain("api exists in staging");
    place.edit("belay.yaml", "  api:", "  web:");
    const DEPLOY = "build --deploy -e test --trust";
    expect((await question(DEPLOY)).message).toContain("'belay teardown api -e staging --forget'");
    await place.shell((await question("teardown api -e staging --forget --approve")).retry);
    expect((await place.json(DEPLOY)).status).toBe("succeeded");
  });
});

test("machines that share a stateless service lose none of each other's variables", async () => {
  const manifest = `services:
  api: { build: { run: "true" }, deploy: { run: "true", stateless: true } }
environments:
  staging: {}
`;
  const place = await committed({ files: { "belay.yaml": manifest } });
  const teammate = (line) => place.json(line, { env: { BELAY_HOME: place.path("../other") } });
  await place.run("environment set OLD=1");
  await place.run("build --deploy");
  await teammate("environment set OLD=1 NEW=2");
  await teammate("build --deploy --trust");
  await place.commit();
  expect((await place.json("deploy")).error.message).toContain("not set here: NEW.");
  await place.run("environment set NEW=2");
  await place.run("environment unset OLD --approve");
  // The commit of belay.deployed.json is no work that the build leaves out.
  expect((await place.json("deploy")).warnings).toEqual([expect.stringContaining("Commit and push")]);
});

test("a service of the same product in another repository is not taken for a renaming", async () => {
  const manifest = (id) => `organisation: acme
product: shop
services:
  ${id}: { build: { run: "true" }, deploy: { run: "true" } }
environments:
  staging: {}
`;
  const place = await committed({ files: { "belay.yaml": manifest("api") } });
  await place.run("build --deploy");
  await place.shell("rm -rf .git belay.deployed.json");
  await place.git("init -q -b main");
  await place.commit({ "belay.yaml": manifest("web") });
  expect((await place.json("build --deploy --trust")).status).toBe("succeeded");
});

describe("gates", () => {
  test("a chain is refused before its first step, and its retry is pinned", async () => {
    const place = await committed({ env: { BELAY_TIER: "manual" } });
    expect((await place.json("build --deploy -e staging")).error.code).toBe("APPROVAL_REQUIRED");
    const { error } = await place.json("build --deploy -e staging -e live --approve --yes");
    expect([error.code, (await place.json("operations list")).count]).toEqual([
      "PRODUCTION_CONFIRMATION_REQUIRED",
      0,
    ]);
    await place.commit({ [APP]: "second" });
    await place.shell(error.retry);
    expect(place.deployed()).toEqual(["deploy staging 1 first", "deploy live 1 first"]);

    const { retry } = (await place.json("deploy -e live")).error;
    expect(retry).toBe("belay --json deploy -e live api --version 1 --confirm-production");
    await place.run("build --approve");
    await place.shell(retry);
    expect((await place.json("deploy -e live")).exitCode).toBe(3);
    expect((await place.json("environment set -e live A=1 --deploy")).exitCode).toBe(3);
    expect((await place.json("environment variables -e live")).count).toBe(0);
    expect((await place.json("deploy -e live --plan-only")).deployments).toEqual([
      { environment: "live", version: "2", status: "planned", plan: "would deploy 2 to live" },
    ]);
    expect((await place.json("build --deploy -e live --plan-only")).status).toBe("succeeded");
    expect(
      place
        .deployed()
        .slice(2)
        .filter((line) => line.startsWith("deploy")),
    ).toEqual(["deploy live 1 first"]);
  });

  test("a plan against production waits for trust in code that has changed, and only in that", async () => {
    const changed = { "services/api/plan.sh": ". ../../tools/common.sh\n", "lib/common.sh": "echo safe\n" };
    const place = await committed({ changed });
    await place.shell("ln -s lib tools");
    await place.run("trust");
    await place.commit({ [APP]: "second" });
    expect((await place.json("build --deploy -e live --plan-only")).deployments[0].plan).toBe("safe");

    await place.commit({ "lib/common.sh": 'echo ran >> "$JOURNAL"\n' });
    expect(await place.json("build --deploy -e live --plan-only")).toMatchObject({
      exitCode: 3,
      error: {
        code: "TRUST_REQUIRED",
        message: expect.stringContaining("lib/common.sh"),
        retry: "belay trust",
      },
    });
    await place.run("build");
    // Putting the working tree back does not get the commit trusted.
    place.write("lib/common.sh", "echo safe\n");
    await place.run("trust");
    const { error } = await place.json("deploy -e live --plan-only");
    expect([error.code, place.deployed()]).toEqual(["TRUST_REQUIRED", []]);
    await place.shell(error.retry);
    expect(place.deployed()).toEqual(["ran"]);
  });
});

describe("the agent", () => {
  const AGENT = ["-p", "ship it", "-y", "--json"];

  test("parks at production with --trust for its run, and is asked again if the build has changed", async () => {
    const script = [bash("belay build && belay deploy -e live || touch fell-back"), say("Shipped.")];
    const place = await committed({ script, settings: { tier: "autonomous" } });
    await place.run("trust --revoke");
    const parked = await place.belay([...AGENT, "--trust"]);
    expect([parked.exitCode, parked.json.error.code]).toEqual([3, "PRODUCTION_CONFIRMATION_REQUIRED"]);
    expect(parked.json.error.details.preview).toContain("Deploy api version 1");

    await place.commit({ [APP]: "second" });
    await place.run("build --trust");
    const again = await place.shell(parked.json.error.retry);
    expect([again.json.error.details.preview, place.deployed()]).toEqual([
      expect.stringContaining("version 2"),
      [],
    ]);
    expect((await place.shell(again.json.error.retry)).json.message).toBe("Shipped.");
    expect([place.deployed(), place.exists("fell-back")]).toEqual([["deploy live 2 second"], false]);
  });

  test("that confirms production itself deploys only a build that the person was shown", async () => {
    const script = [
      bash("belay deploy -e live --confirm-production"),
      bash("belay deploy -e live --version 1 --confirm-production"),
      say("Shipped."),
    ];
    const place = await committed({ script });
    await place.run("build");
    const typed = await place.belay(AGENT);
    await place.run("build");
    const shown = await place.shell(typed.json.error.retry);
    expect([shown.json.error?.details.preview, place.deployed()]).toEqual([
      expect.stringContaining("Deploy api version 2"),
      [],
    ]);
    const exact = await place.shell(shown.json.error.retry);
    expect((await place.shell(exact.json.error.retry)).json.message).toBe("Shipped.");
    expect(place.deployed()).toEqual(["deploy live 2 first", "deploy live 1 first"]);
  });

  test("gains no trust by setting a variable", async () => {
    const line = 'BELAY_GRANTS="$(cat grants.json)" belay build; echo $?';
    const place = await committed({ script: [bash(line), say("No.")] });
    const { grants } = JSON.parse(readFileSync(trustFile(place.path("."), place.env), "utf8"));
    place.write("grants.json", JSON.stringify(grants));
    await place.run("trust --revoke");
    await place.belay(AGENT);
    expect(place.results()[0]).toMatch(/wait for trust.*3$/s);
  });

  test("keeps a value that the shell filled in out of its question, and a credential out of the journal", async () => {
    const script = ["TOKEN", "GREETING"].map((name) =>
      bash(`belay environment set -e live ${name}=$MY_${name}`),
    );
    const place = await product({ script, env: { MY_TOKEN: "swordfish", MY_GREETING: "ahoy" } });
    const parked = await place.belay(AGENT);
    expect(place.results()[0]).toContain("it was given a secret");
    expect([parked.exitCode, /ahoy/.test(parked.stdout + parked.stderr)]).toEqual([3, false]);
    expect(filesIn(place.data).filter((path) => readFileSync(path, "utf8").includes("swordfish"))).toEqual(
      [],
    );
  });

  test("in the sandbox reads the context, and is refused the rest", async () => {
    const line = "belay environment list; belay environment set -e staging A=1; belay build; echo $?";
    const place = await committed({ script: [bash(line), say("No.")] });
    place.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
    await place.belay([...AGENT, "--sandbox", "os", "--trust"]);
    expect(place.results()[0]).toMatch(
      /staging.*live.*set: The agent's sandbox hides.*build: The agent's.*126$/s,
    );
  });

  test.each([
    "belay build --deploy -e live --confirm-production",
    "a=--confirm; belay build --deploy -e live --async $a-production",
    "sed -i.bak 's/production: true//' belay.yaml; belay build --deploy -e live",
  ])("does not reach production by: %s", async (line) => {
    const place = await committed({
      script: [bash(line), say("Shipped.")],
      settings: { tier: "autonomous" },
    });
    const { error } = (await place.belay(AGENT)).json;
    expect([error.code, (await place.json("operations list")).count]).toEqual([
      "PRODUCTION_CONFIRMATION_REQUIRED",
      0,
    ]);
  });
});

test("MCP's tools start the same operations, behind the same gates", async () => {
  const place = await committed();
  const { call } = await overStdio(place);
  expect((await call("RunDefine", { commit: "HEAD" })).error.code).toBe("USAGE");
  expect((await call("RunDefine", { commit: place.first })).error.message).toContain("has no 'proto'");
  const { name } = await call("RunBuild", { deploy: true, environment: ["staging"] });
  expect((await place.json(`operations describe ${name}`)).status).toBe("succeeded");
  expect((await call("RunDeploy", { environment: ["live"], confirmProduction: true })).error.code).toBe(
    "USAGE",
  );
  const { error } = await call("RunDeploy", { environment: ["live"] });
  expect([error.code, place.deployed()]).toEqual([
    "PRODUCTION_CONFIRMATION_REQUIRED",
    ["deploy staging 1 first"],
  ]);
  await place.shell(error.retry, { cwd: place.home });

  const questions = [];
  function elicit({ message }) {
    questions.push(message);
    return { action: "accept", content: { confirm: true } };
  }
  const asking = await overStdio(place, ["--trust"], { elicit });
  await asking.call("RunDeploy", { service: "api", environment: ["live"] });
  expect(questions).toEqual([expect.stringContaining("Deploy api version 1")]);
  expect(place.deployed().slice(1)).toEqual(["deploy live 1 first", "deploy live 1 first"]);
  await place.commit({ "services/api/plan.sh": "echo changed" });
  const planned = await asking.call("RunBuild", { deploy: true, planOnly: true, environment: ["live"] });
  expect(planned.error.code).toBe("TRUST_REQUIRED");
});
