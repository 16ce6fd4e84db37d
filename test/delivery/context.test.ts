import { renameSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Secrets } from "../../src/core/secrets.ts";
import { ProductStore } from "../../src/delivery/store.ts";
import { operationsAt } from "../../src/operations/open.ts";
import { scratch } from "../support/scratch.ts";
import { MANIFEST, product } from "./support.ts";

const ENVIRONMENTS = [
  { id: "staging", displayName: "staging", status: "empty", production: false },
  { id: "live", displayName: "live", status: "empty", production: true },
];

const TWO_SERVICES = MANIFEST.replace(
  "environments:",
  "  admin: { path: services/api/ädmin tools }\nenvironments:",
);

describe("context view", () => {
  test("is the same from a folder below the service, through --cwd and through a link", async () => {
    const place = await product({
      files: { "services/api/src/a": "", "services/api/proto/shop/v2/a.proto": "" },
    });
    symlinkSync(place.path("services/api/src"), place.path("../shortcut"));
    const expected = {
      organisation: "acme",
      product: "shop",
      service: "api",
      packageId: "acme.shop.api.v2",
      serviceFolder: place.path("services/api"),
      defineFolder: place.path("services/api/proto"),
      services: ["api"],
      environments: ENVIRONMENTS,
      exitCode: 0,
    };
    expect(await place.json("context view", { cwd: "services/api/src" })).toEqual(expected);
    expect(await place.json("context view --cwd services/api")).toEqual(expected);
    expect(await place.json("context view --cwd shortcut", { cwd: ".." })).toEqual(expected);
  });

  test("takes the innermost service, and none for a folder that only starts alike", async () => {
    const files = { "belay.yaml": TWO_SERVICES, "services/api/ädmin tools/a": "", "services/api-old/a": "" };
    const place = await product({ files });
    expect((await place.json("context view", { cwd: "services/api/ädmin tools" })).service).toBe("admin");
    expect(await place.json("context view", { cwd: "services/api-old" })).not.toHaveProperty("service");
    expect(await place.json("service view")).toMatchObject({
      exitCode: 2,
      error: { retry: "belay context view" },
    });
    expect((await place.json("service view acme.shop.admin.v1")).service).toBe("admin");
    expect((await place.json("service view apu --cwd .")).error).toMatchObject({
      code: "NOT_FOUND",
      message: "There is no service 'apu'. Did you mean 'api'? belay.yaml has: api, admin.",
      retry: `belay context view --cwd ${place.project}`,
    });
  });

  test("reads what the file omits from <org>/build/<product>/<service>", async () => {
    const place = await product({ files: { "initech/build/tps/reports/build/out/a": "" } });
    const cwd = "initech/build/tps/reports/build/out";
    rmSync(place.path("belay.yaml"));
    expect(await place.json("context view", { cwd })).toMatchObject({
      packageId: "initech.tps.reports.v1",
      serviceFolder: place.path("initech/build/tps/reports"),
      next: "belay service new reports",
    });
    place.write("initech/build/tps/belay.yaml", "product: covers\nservices: { sheets: { path: reports } }");
    expect((await place.json("context view", { cwd })).packageId).toBe("initech.covers.sheets.v1");
  });

  test("reads a file with a byte-order mark, CRLF and empty entries", async () => {
    const text = `\ufeff${MANIFEST.replace("staging: {}", "staging:").replaceAll("\n", "\r\n")}`;
    const place = await product({ files: { "belay.yaml": text } });
    expect((await place.json("environment list")).items).toEqual(ENVIRONMENTS);
  });

  test.each([
    ["production: true", "prodution: true", '"environments.live": Unrecognized key: "prodution"'],
    ["production: true", "production: yes", '"environments.live.production": expected boolean'],
    ["path: services/api", "path: ../api", "must be inside the folder of belay.yaml"],
    ["path: services/api", "path: services\\api", "must use / between folders"],
    ["plan: sh plan.sh", "tofu: infra", "give it exactly one of: tofu, terraform, run"],
    ["staging:", "../up:", "an id must be letters, digits"],
  ])("refuses %s changed to %s", async (from, to, message) => {
    const place = await product({ files: { "belay.yaml": MANIFEST.replace(from, to) } });
    expect(await place.json("context view")).toMatchObject({
      exitCode: 2,
      error: { code: "INVALID_CONFIG", message: expect.stringContaining(message) },
    });
  });
});

describe("adding to belay.yaml", () => {
  test("keeps comments, line endings and a service's own files", async () => {
    const before = `# Ours\n${MANIFEST}`.replaceAll("\n", "\r\n");
    const place = await product({ files: { "belay.yaml": before, "services/web/build.sh": "mine" } });
    expect(await place.json("service new web")).toMatchObject({
      serviceFolder: place.path("services/web"),
      defineFolder: place.path("services/web/proto"),
      next: "belay trust",
    });
    await place.run(["environment", "new", "prod", "--display-name", "Prüfung: #1"]);
    const after = place.read("belay.yaml");
    expect(before.split("\r\n").filter((line) => !after.split("\r\n").includes(line))).toEqual([]);
    expect(place.read("services/web/build.sh")).toBe("mine");
    expect(place.read("services/web/proto/acme/shop/web/v1/web.proto")).toContain(
      "package acme.shop.web.v1;",
    );
    expect(await place.json("context view --cwd services/web")).toMatchObject({
      service: "web",
      environments: [...ENVIRONMENTS, { id: "prod", displayName: "Prüfung: #1", production: true }],
    });
  });

  test("starts the file, and refuses a taken or impossible id without a change", async () => {
    const place = await product();
    rmSync(place.path("belay.yaml"));
    expect((await place.json("build")).error).toMatchObject({
      code: "NOT_FOUND",
      retry: "belay service new api",
    });
    expect(await place.json("environment list")).toMatchObject({
      count: 0,
      next: "belay environment new staging",
    });
    await place.run("service new api");
    await place.run("environment new 2024 --production");
    const text = place.read("belay.yaml");
    expect((await place.json("service new API")).error.code).toBe("ALREADY_EXISTS");
    expect((await place.json("environment new ../x")).exitCode).toBe(2);
    expect((await place.json("service new far --path ..")).exitCode).toBe(2);
    expect(place.read("belay.yaml")).toBe(text);
    expect((await place.json("environment list")).items).toMatchObject([{ id: "2024", production: true }]);
  });
});

test("an environment that is named like production is gated, unless it says otherwise", async () => {
  const gated = ["production", "Prod", "PRD", "prod-eu", "eu_prod", "prod2", "prodEU", "live"];
  const open = ["pre-prod", "preprod", "non_prod", "product-demo", "delivery", "staging"];
  const entries = [...gated, ...open].map((id) => `${id}: {}`);
  const others = "main: { displayName: Production }, prod-copy: { production: false }";
  const place = await product({
    files: { "belay.yaml": `environments: { ${entries.join(", ")}, ${others} }` },
  });
  await place.run("environment new prod-us");
  await place.run("environment new live-demo --not-production");
  const { items } = await place.json("environment list");
  expect(items.filter((each) => each.production).map(({ id }) => id)).toEqual([...gated, "main", "prod-us"]);
  expect((await place.json("environment set -e production A=1")).exitCode).toBe(3);
});

test("what is stored follows a product that is named, renamed or moved", async () => {
  const unnamed = MANIFEST.replace(/^organisation.*\nproduct.*\n/, "");
  const place = await product({ files: { "belay.yaml": unnamed, "old/belay.yaml": unnamed } });
  const count = async (cwd = ".") => (await place.json("environment variables -e staging", { cwd })).count;
  await place.run("environment set -e staging A=1");
  place.write("belay.yaml", MANIFEST);
  place.write("../clone/belay.yaml", MANIFEST);
  expect([await count(), await count("../clone")]).toEqual([1, 1]);

  place.edit("belay.yaml", "product: shop", "product: store");
  expect((await place.run("environment variables -e staging")).stderr).toContain(
    "belay context adopt acme/shop",
  );
  await place.run("context adopt acme/shop");
  expect([await count(), (await place.run("environment list")).stderr]).toEqual([1, ""]);

  await place.run("environment set -e staging B=1 C=1", { cwd: "old" });
  renameSync(place.path("old"), place.path("new"));
  expect((await place.json("context adopt old")).error.code).toBe("ALREADY_EXISTS");
  await place.run("context adopt ../old", { cwd: "new" });
  expect(await count("new")).toBe(2);
});

describe("a service's commands", () => {
  test.each(["define", "packages install", "build", "deploy -e staging --plan-only"])(
    "wait for trust: %s",
    async (line) => {
      const place = await product();
      expect(await place.json(`${line} --yes`)).toMatchObject({
        exitCode: 3,
        error: { code: "TRUST_REQUIRED", retry: "belay trust" },
      });
    },
  );

  test.each([
    ["sh deploy.sh", "sh other.sh"],
    ["product: shop", "product: bank"],
  ])("need it again when %s becomes %s", async (from, to) => {
    const place = await product();
    await place.run("trust");
    expect((await place.json("deploy -e staging")).error).toMatchObject({ retry: "belay build api" });
    place.edit("belay.yaml", from, to);
    expect((await place.json("deploy -e staging")).error.code).toBe("TRUST_REQUIRED");
  });

  test("name git when it is missing", async () => {
    const place = await product();
    expect((await place.json("build --trust", { env: { PATH: "/nowhere" } })).error).toMatchObject({
      code: "TOOL_MISSING",
      details: { tool: "git" },
    });
  });
});

test("a copy of a product has the state that a deployment used to have", async () => {
  const place = await scratch({ files: { state: "old state" } });
  const [from, to] = ["from", "to"].map((home) => {
    const env = { ...place.env, BELAY_HOME: place.path(home) };
    return new ProductStore(
      operationsAt({ cwd: place.project, env, secrets: new Secrets() }).local,
      "acme/shop",
    );
  });
  const { digest } = await from.shared.artifacts.put(place.path("state"));
  await from.changeDeployment("staging", "api", { formerState: digest });
  await from.copyTo(to, place.project);
  await to.shared.artifacts.fetch(digest, place.path("fetched"));
  expect(place.read("fetched")).toBe("old state");
});
