import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";
import { Secrets } from "../../src/core/secrets.ts";
import { withOperations } from "../../src/operations/open.ts";

export const NEVER = new AbortController().signal;

export const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

/** Bundles `shop.ts` for the tests of one file, and gives where it will be. */
export function shopScript() {
  const folder = mkdtempSync(join(tmpdir(), "belay-test-"));
  const outfile = join(folder, "shop.cjs");
  const options = {
    bundle: true,
    minify: true,
    platform: "node",
    define: { BELAY_VERSION: '"0"' },
    logLevel: "error",
  };
  beforeAll(() => build({ ...options, entryPoints: [join(import.meta.dirname, "shop.ts")], outfile }));
  afterAll(() => rmSync(folder, { recursive: true }));
  return outfile;
}

/** A scratch place whose operations are open in this process until the test ends. */
export async function withShop(place, script) {
  const site = { env: place.env, cwd: place.project, secrets: new Secrets(), workerArgs: [script] };
  const operations = await new Promise((opened) => {
    const ended = withOperations(site, (each) => {
      return new Promise((close) => {
        onTestFinished(() => Promise.all([ended, close()]));
        opened(each);
      });
    });
  });
  const { records, artifacts } = await operations.shared();
  const marks = async (word) => (await records.get("marks", word)) ?? [];
  return Object.assign(place, {
    ...{ operations, records, artifacts, marks },
    job: async (steps, request = {}) =>
      (await operations.start({ kind: "script", title: "a job", input: { steps }, ...request })).name,
    wait: (name) => operations.wait(name, NEVER),
    /** A step that holds its job until `release` is called with the same word. */
    hold: (word) => ["until", place.path(word)],
    release: (word) => place.write(word, ""),
    /** Resolves to the mark once it has been left that many times. */
    reached: (word, times = 1) =>
      eventually(async () => (await marks(word))[times - 1] ?? Promise.reject(new Error(word))),
  });
}
