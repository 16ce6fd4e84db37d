import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { withBubblewrap } from "./sandbox-support.ts";

test("doctor tries a sandbox that is turned on", async () => {
  const place = await scratch({ settings: { sandbox: { mode: "os" } } });
  place.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
  const { json } = await place.belay(["doctor", "--json"]);
  expect(json.items).toContainEqual({
    check: "sandbox",
    status: "ok",
    detail: "On, and a command ran in it.",
  });
});

test("doctor says that a sandbox works for untrusted projects", async () => {
  const { json } = await withBubblewrap(await scratch()).belay(["doctor", "--json"]);
  expect(json.items).toContainEqual({
    check: "sandbox",
    status: "ok",
    detail: expect.stringContaining("It works"),
  });
});

test("doctor shows the log of a failed build", async () => {
  const services = { api: { build: { run: "echo no compiler; exit 1", artifact: "dist" } } };
  const place = await scratch({ files: { "belay.yaml": { services } } });
  const commit = "git -c user.name=test -c user.email=test@example.com commit -qm first";
  await place.shell(`git init -q && git add . && ${commit} && belay build --trust`);
  const { json } = await place.belay(["doctor", "--json"]);
  expect(json.logs).toMatchObject([{ text: expect.stringMatching(/^no compiler$/m) }]);
});
