import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { openEditor } from "../faces/editor.ts";
import { checkExampleClient, silence } from "../faces/support.ts";
import { ROOT, scratch } from "../support/scratch.ts";

test("the Python client runs its own tool, and puts questions to a person", () =>
  checkExampleClient(() => `python3 "${ROOT}/examples/bridge/client.py"`));

test("each of an editor's sessions has a sandbox of its own, at the same time", async () => {
  const place = await scratch({ files: { "../outside/kept": "kept" } });
  place.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
  const editor = await openEditor(place, ["-y", "--sandbox", "auto"]);
  const first = (await editor.open()).sessionId;
  const second = (await editor.open({ cwd: place.path("../outside") })).sessionId;

  const { step, asked } = silence();
  const working = editor.turn(second, [step]);
  await asked;

  const command = "echo in > inside; echo x > ../outside/kept";
  await editor.turn(first, [callTool("Bash", { command }), say("ok")]);
  expect([place.read("inside"), place.read("../outside/kept")]).toEqual(["in\n", "kept"]);
  await editor.cancel(second);
  await working;
  expect(await editor.end()).toMatchObject({ exitCode: 0, stderr: "" });
});
