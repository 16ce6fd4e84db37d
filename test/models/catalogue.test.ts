import { createHash } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { describe, expect, test } from "vitest";
import { ALIASES, CHOICES } from "../../src/models/catalogue/choices.ts";
import { PROVIDERS } from "../../src/models/providers.ts";
import { listOf } from "../../src/models/select.ts";
import { say } from "../../src/testing.ts";
import { scratch, serve } from "../support/scratch.ts";
import { PICKS, SHIPPED } from "./support.ts";

describe("the catalogue that ships", () => {
  const expectServed = (list, model) => {
    const facts = SHIPPED.modelsOf(list)[model];
    expect(facts, `${list}/${model}`).toMatchObject({ contextTokens: expect.any(Number), price: {} });
    expect(facts.retired, `${list}/${model}`).toBeUndefined();
  };

  test("every hosted provider has a default and a side model, and neither is retired", () => {
    for (const list of PROVIDERS.filter(({ local }) => !local).map(listOf)) {
      expectServed(list, PICKS[list]?.main);
      expectServed(list, PICKS[list]?.side);
    }
  });

  test("every alias selects a model that its provider serves", async () => {
    const { items } = (await (await scratch()).belay(["models", "--aliases", "--json"])).json;
    expect(items.map(({ alias }) => alias)).toEqual([...Object.keys(ALIASES), "opusplan", "best"]);
    for (const { model, provider } of items)
      expectServed(listOf(PROVIDERS.find(({ id }) => id === provider)), model);
  });

  test("Gemini's default is no Pro model, since those have no free quota", () => {
    expect(Object.values(PICKS.google).join()).not.toMatch(/pro|2\.5/);
  });
});

describe("belay models update", () => {
  const LATER = "2099-01-01T00:00:00.000Z";

  const described = (id) => ({
    ...{ id, type: "chat", api: "openai-completions", reasoning: false, input: ["text"] },
    ...{
      contextWindow: 500_000,
      maxTokens: 12_345,
      cost: { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 },
    },
  });

  /** The source's files: each provider with only its default model, unless `models` gives its list. */
  function sourceFiles(generatedAt, models = {}) {
    const pages = Object.entries(CHOICES).map(([id, { source = id }]) => {
      const entries = (models[id] ?? [PICKS[id].main]).map((name) => [name, described(name)]);
      return [source, { api: Object.fromEntries(entries) }];
    });
    return { ".manifest": { generatedAt }, ...Object.fromEntries(pages) };
  }

  /** A place whose npm has a loopback registry. `update` publishes a package of these files there first. */
  async function withRegistry() {
    let published: { about: { name: string; version: string }; tarball: Buffer } | undefined;
    const registry = await serve(({ url }, response) => {
      if (!published) return response.writeHead(404).end("{}");
      const { about, tarball } = published;
      if (url.endsWith(".tgz")) return response.end(tarball);
      const shasum = createHash("sha1").update(tarball).digest("hex");
      const dist = { tarball: `${registry.url}/${about.version}.tgz`, shasum };
      const versions = { [about.version]: { ...about, dist } };
      response.setHeader("cache-control", "no-store");
      response.end(JSON.stringify({ name: about.name, "dist-tags": { latest: about.version }, versions }));
    });
    const place = await scratch({
      env: { npm_config_registry: registry.url, npm_config_update_notifier: "false" },
    });
    async function update(files) {
      const about = { name: "@earendil-works/pi-ai", version: `9.0.${registry.requests.length}` };
      const data = Object.entries(files ?? {}).map(([name, value]) => [`dist/providers/data/${name}`, value]);
      const entries = [["package", about], ...data].map(([name, value]) => {
        const body = JSON.stringify(value);
        return { header: { name: `package/${name}.json`, size: body.length }, body };
      });
      published = files && { about, tarball: gzipSync(await packTar(entries)) };
      return (await place.belay(["models", "update", "--json"])).json;
    }
    async function defaultModel() {
      place.model.steps.push(say("ok"));
      return (await place.belay(["-p", "go", "--json"])).json.model;
    }
    return { place, update, defaultModel };
  }

  test("a newer model becomes the default, and one that was dropped is retired", async () => {
    const { place, update, defaultModel } = await withRegistry();
    expect(
      await update(sourceFiles(LATER, { anthropic: ["claude-sonnet-9", "claude-sonnet-10"] })),
    ).toMatchObject({
      newDefaults: ["anthropic/claude-sonnet-10"],
      retired: expect.arrayContaining([`anthropic/${PICKS.anthropic.main}`]),
    });
    expect([await defaultModel(), place.model.requests[0].body.max_tokens]).toEqual([
      "claude-sonnet-10",
      12_345,
    ]);
    const env = { ANTHROPIC_API_URL: undefined, ANTHROPIC_API_KEY: undefined };
    expect(await place.belay(["-p", "go", "-m", PICKS.anthropic.main], { env })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("retired by 2099-01-01. The default is now 'claude-sonnet-10'"),
    });

    const stale = sourceFiles("2098-01-01T00:00:00.000Z");
    expect(await update(stale)).toMatchObject({ message: "The catalogue is up to date.", retired: [] });
    expect(await defaultModel()).toBe("claude-sonnet-10");
  });

  test.each([
    ["is not there", undefined, "DOWNLOAD_FAILED"],
    ["has moved its data", {}, "CATALOGUE_UNREADABLE"],
    ["leaves a provider no default", sourceFiles(LATER, { zai: [] }), "CATALOGUE_UNREADABLE"],
  ])("a source that %s changes nothing", async (_name, files, code) => {
    const { place, update } = await withRegistry();
    expect((await update(files)).error.code).toBe(code);
    expect(Object.keys(place.stored()).filter((path) => path.includes("model-catalogue"))).toEqual([]);
  });

  test.each(['{"version":1,"sour', '{"version":2}'])(
    "a stored copy that holds %s is passed over",
    async (text) => {
      const { place, defaultModel } = await withRegistry();
      place.write(join(place.data, "cache/model-catalogue/index.json"), text);
      expect(await defaultModel()).toBe(PICKS.anthropic.main);
    },
  );
});
