import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/virtual/workspace.ts";
import { ROOT, scratch } from "../support/scratch.ts";

test("the shell that tests import from the source obeys command policies, and has the build's corrections", async () => {
  const command = ({ name }) => (name === "touch" ? { deny: "frozen" } : undefined);
  const workspace = new Workspace({}, { policies: [{ command }] });
  expect(await workspace.execute("touch made")).toMatchObject({
    exitCode: 126,
    refusals: [{ reason: "frozen" }],
  });
  expect((await workspace.execute(String.raw`test -e made || echo up | sed 's/.*/\U&/'`)).stdout).toBe(
    "UP\n",
  );
});

test("with an unpatched just-bash, the shell refuses a line before any of it runs", async () => {
  const place = await scratch({ files: { "data/kept": "old" } });
  symlinkSync(join(ROOT, "node_modules"), place.path("node_modules"));
  const contents = `
    import { DiskResource, Workspace } from "./src/index.ts";
    const mounts = { "/data": { resource: new DiskResource({ root: "data" }), mode: "write" } };
    await new Workspace(mounts).execute("echo new > /data/kept");`;
  await build({
    stdin: { contents, resolveDir: ROOT },
    outfile: place.path("unpatched.mjs"),
    define: { BELAY_VERSION: '"0"' },
    ...{ bundle: true, packages: "external", format: "esm", platform: "node" },
  });
  const { exitCode, stderr } = await place.node(["unpatched.mjs"]);
  expect(stderr).toContain("cannot enforce policies");
  expect(exitCode).toBe(1);
  expect(place.read("data/kept")).toBe("old");
});
