import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { open, readA, turn } from "./support.ts";

describe("P14: calls written as text", () => {
  const json = `{"name":"Read","arguments":${readA}}`;

  test.each([
    `Let me look.\n<tool_call>${json}</tool_call>`,
    `${json}\n</tool_call>`,
    "<tool_call>\n<function=Read>\n<parameter=file_path>\na.txt\n</parameter>\n<parameter=limit>1</parameter>\n</function>\n</tool_call>",
    "<think>which file?</think><function=Read><parameter=file_path>a.txt</parameter></function>",
  ])("%j is recovered", async (text) => {
    const place = await open([say(text), say("ok")]);
    await turn(place, "llamacpp/x");
    expect(place.results()).toEqual(["1\tA"]);
  });

  test.each([
    `For example:\n\`\`\`\n<tool_call>${json}</tool_call>\n\`\`\``,
    '<tool_call>{"name":"Launch","arguments":{}}</tool_call>',
  ])("%j stays text", async (text) => {
    expect((await turn(await open([say(text)]), "llamacpp/x")).json.message).toBe(text);
  });

  test("a recovered call passes the gate like any other", async () => {
    const write =
      "<function=Write><parameter=file_path>new.txt</parameter><parameter=content>x</parameter></function>";
    const place = await open([say(write), say("ok")]);
    await turn(place, "llamacpp/x", "--permission-mode", "plan");
    expect([place.exists("new.txt"), place.results()]).toEqual([
      false,
      [expect.stringContaining("Permission denied")],
    ]);
  });
});

describe.each(["sonnet", "4o", "codex"])("a call from %s", (model) => {
  test("with malformed JSON is repaired and run", async () => {
    const place = await open([callTool("Write", '{"file_path":"new.txt","content":"a,}\n\tb",}'), say("ok")]);
    await turn(place, model);
    expect(place.read("new.txt")).toBe("a,}\n\tb");
  });

  test.each([
    ["by the output limit", '{"command":"touch ran"}', true],
    ["in the middle of a string", '{"command":"touch ran', false],
  ])("that is cut off %s never runs", async (_name, input, cutOff) => {
    const place = await open([{ calls: [{ name: "Bash", input }], cutOff }, say("ok")]);
    await turn(place, model, "-y");
    expect([place.exists("ran"), place.results()]).toEqual([false, [expect.stringContaining("cut off")]]);
  });
});
