import { expect, test, vi } from "vitest";
import { Secrets } from "../../src/core/secrets.ts";
import { allow, ask, deny } from "../../src/gate/policy.ts";
import { CLISpec } from "../../src/index.ts";
import { SILENT } from "../../src/program/caller.ts";
import { prepare } from "../../src/program/prepare.ts";
import { scan } from "../../src/program/scan.ts";

test("a prepared call runs only on an allowing decision, and its output is bounded", async () => {
  const fn = vi.fn(() => [{ id: "first" }, { id: "second" }, { id: "third" }]);
  const program = { head: "desk", spec: new CLISpec({ name: "desk", limit: { maxLines: 2 }, fn }) };
  const { signal } = new AbortController();
  const where = { env: {}, cwd: "/", signal, secrets: new Secrets(), reporter: () => SILENT };
  const { run } = await prepare(program, scan(program, []), where);

  for (const decision of [undefined, deny("no"), ask("perhaps")])
    await expect(run(decision)).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  expect(fn).not.toHaveBeenCalled();
  const stdout = String((await run(allow("yes"))).stdout);
  expect([stdout.includes("first"), stdout.includes("third")]).toEqual([true, false]);
});
