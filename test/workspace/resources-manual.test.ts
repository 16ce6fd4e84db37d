// Runs the examples in docs/resources.md.

import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { ROOT, scratch, serve } from "../support/scratch.ts";

const blocks = readFileSync(`${ROOT}/docs/resources.md`, "utf8").split(/^```\w*\n/m);
const [mounts, library, , , api, search, notes, notesMount, registering] = blocks.filter(
  (_text, index) => index % 2,
);

async function runWithLibrary(source, files) {
  const place = await scratch({ files: { "main.mjs": source, ...files } });
  mkdirSync(place.path("node_modules"));
  symlinkSync(ROOT, place.path("node_modules/belay"));
  const { stdout } = await place.node(["main.mjs"]);
  return { place, stdout };
}

test("the mounts open without connecting, and keep their modes and limits", async () => {
  const env = { S3_KEY_ID: "dummy-id", S3_SECRET: "dummy-secret", REDIS_URL: "redis://127.0.0.1" };
  const place = await scratch({ files: { "belay.yaml": mounts, "logs/a": "line\n".repeat(300) }, env });
  const run = await place.belay(["exec", "--trust", "cat /logs/a > copy; wc -l < copy; rm /logs/a"]);
  expect(run).toMatchObject({ stdout: "200\n", stderr: expect.stringContaining("Read-only") });
  expect(place.exists("copy")).toBe(false);
});

test("a remote mount's config is checked before the line runs", async () => {
  const place = await scratch({
    files: { "belay.yaml": "mounts: { /r: { resource: s3, config: { buckt: a } } }" },
  });
  expect(await place.belay(["exec", "--trust", "echo ran"])).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/mounts\.\/r.*buck/s),
  });
});

test("the overlay is shown and applied", async () => {
  const { place, stdout } = await runWithLibrary(library, { "logs/a": "fine\nERROR one\n" });
  expect(stdout).toContain("+++ b/errors.txt\n@@ -0,0 +1,1 @@\n+ERROR one\n");
  expect(place.read("errors.txt")).toBe("ERROR one\n");
});

test("the API is searched", async () => {
  const replies = {
    "/v2/incidents?state=open": { incidents: [{ id: 1, title: "Disk full" }], meta: { cursor: "c" } },
    "/v2/incidents?state=open&after=c": { incidents: [{ id: 2, title: "Slow reads" }], meta: {} },
    "/v2/incidents/1": { cause: "logs" },
    "/v2/incidents/2": { cause: "a replica lags" },
  };
  const { url } = await serve((request, response) => response.end(JSON.stringify(replies[request.url])));
  const files = { "belay.yaml": api.replace("https://pager.example", url) };
  const place = await scratch({ files, env: { PAGER_TOKEN: "dummy-token" } });
  expect((await place.shell(search)).stdout).toBe("/pager/incidents/Slow-reads__2.json\n");
});

test("a resource of one's own is mounted from belay.yaml, and from the library", async () => {
  const files = { "notes.mjs": notes, "belay.yaml": notesMount };
  const { place, stdout } = await runWithLibrary(registering, files);
  expect(stdout).toBe("Check the rope\n");
  expect((await place.belay(["exec", "--trust", "cat /notes/*"])).stdout).toBe("Check the rope");
});
