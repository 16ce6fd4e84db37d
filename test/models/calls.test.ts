import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { chat, fragment, open, readA, turn } from "./support.ts";

describe("calls written as text", () => {
  const json = `{"name":"Read","arguments":${readA}}`;

  test.each([
    `Let me look.\n<tool_call>${json}</tool_call>`,
    `${json}\n</tool_call>`,
    "<tool_call>\n<function=Read>\n<parameter=file_path>\na.txt\n</parameter>\n<parameter=limit>1</parameter>\n</function>\n</tool_call>",
    "<think>which file?</think><function=Read><parameter=file_path>a.txt</parameter></function>",
    `<tool_call>${json}`,
    `{"arguments":${readA},"name":"Read"}</tool_call>`,
    `\`\`\`py\ns = "\`\`\`"\n\`\`\`\n<tool_call>${json}</tool_call>`,
  ])("%j is recovered", async (text) => {
    const place = await open([say(text), say("ok")]);
    await turn(place, "llamacpp/x");
    expect(place.results()).toEqual(["1\tA"]);
  });

  test.each([
    `For example:\n\`\`\`\n<tool_call>${json}</tool_call>\n\`\`\``,
    '<tool_call>{"name":"Launch","arguments":{}}</tool_call>',
    `\`\`\`\`md\n\`\`\`\n<tool_call>${json}</tool_call>\n\`\`\`\n\`\`\`\``,
    `\`\`\`py\ns = "\`\`\`"\n<tool_call>${json}</tool_call>\n\`\`\``,
    `Like this: \`\`\`\n<tool_call>${json}</tool_call>\n\`\`\``,
    `<tool_call>${json.slice(0, -1)}`,
    "Reasoning ends at `</think>`.",
  ])("%j stays text", async (text) => {
    expect((await turn(await open([say(text)]), "llamacpp/x")).json.message).toBe(text);
  });

  test("a call before a lone </think> is only a thought", async () => {
    const place = await open([say(`Perhaps <tool_call>${json}</tool_call>? No.</think>\nHello.`)]);
    expect((await turn(place, "llamacpp/x")).json).toMatchObject({ message: "Hello.", turns: 1 });
  });

  test("the model is told of one whose JSON is invalid", async () => {
    const call = String.raw`<tool_call>{"name":"Read","arguments":{"file_path":"a\.txt"}}</tool_call>`;
    const place = await open([say(call), say("ok")]);
    await turn(place, "llamacpp/x");
    expect(place.results()).toEqual([expect.stringContaining("not valid JSON")]);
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

test("a fragment with no index continues the last call, and a null delta is skipped", async () => {
  const stream = chat(
    fragment({ index: 0, id: "c1" }, "Read", '{"file_path":'),
    fragment({}, undefined, '"a.txt"}'),
    null,
    fragment({ index: 0, id: "c2" }, "Read", '{"file_path":'),
    fragment({}, undefined, '"b.txt"}'),
  );
  const place = await open([stream, say("ok")]);
  await turn(place, "gpt-4o");
  expect(place.results()).toEqual(["1\tA", "1\tB"]);
});

test("calls without ids stay apart when the first needs repair", async () => {
  const write = (name) => fragment({}, "Write", `{"file_path":"${name}","content":"1\n2"}`);
  const place = await open([chat(write("x"), write("y")), say("ok")]);
  await turn(place, "gpt-4o");
  expect([place.read("x"), place.read("y")]).toEqual(["1\n2", "1\n2"]);
});
