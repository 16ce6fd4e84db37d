import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { expectWholeProduct, install, MANIFEST, npm, WAYS } from "../support/installed.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const MAX_INSTALLED_BYTES = 70e6;

/** In the checkout, `npm pack` would rebuild dist under the other tests. A copy without scripts/ is packed as it is. */
async function tarball() {
  const { project } = await scratch();
  for (const name of ["package.json", "README.md", "LICENSE", ...MANIFEST.files])
    cpSync(join(ROOT, name), join(project, name), { recursive: true });
  await npm(["pack"], project);
  return join(project, `belay-${MANIFEST.version}.tgz`);
}

test("the tarball installs globally, and as a dependency with no scripts, within 70 MB", async () => {
  const source = await tarball();
  const global = await install(source, WAYS.globally);
  const local = await install(source, WAYS["as a dependency"], ["--ignore-scripts"]);
  for (const place of [global, local]) {
    await expectWholeProduct(place);
    const { stdout } = await place.shell('du -sk "$FOLDER"', { env: { FOLDER: place.prefix } });
    expect(Number.parseInt(stdout, 10) * 1024).toBeLessThan(MAX_INSTALLED_BYTES);
  }

  expect((await global.belay(["docs", "install"])).stdout).toContain("# Installing");
  await global.belay(["new", "my-tool"]);
  // A clone of the new program needs nothing from the Belay that made it.
  const clone = join(global.root, "clone");
  await npm(["install"], global.path("my-tool"));
  cpSync(global.path("my-tool"), clone, {
    recursive: true,
    filter: (path) => !/(node_modules|dist)$/.test(path),
  });
  expect(global.read(join(clone, "package-lock.json"))).not.toMatch(/"link"|café/);
  await npm(["ci"], clone);
  await npm(["run", "check"], clone);
  expect((await global.node([join(clone, "dist/cli.js"), "add", "x", "--json"])).json.added).toBe("x");
  // A tarball that dropped a helper's mode would leave the sandbox unable to start.
  global.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
  global.model.steps.push(say("done"));
  expect(await global.belay(["-p", "go", "--trust", "--sandbox", "os"])).toMatchObject({
    exitCode: 0,
    stderr: "",
  });
}, 300_000);
