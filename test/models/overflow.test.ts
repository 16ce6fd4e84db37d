import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { always, badRequest, guarded, isMain, open, turn } from "./support.ts";

const WINDOW_BYTES = 42_000;

/** Five files of about 9 kB as they are read, so that the fourth does not fit. */
const READS = [1, 2, 3, 4, 5].map((number) => callTool("Read", { file_path: `${number}.txt` }));

async function withFiles(script) {
  const place = await open(script);
  for (const number of [1, 2, 3, 4, 5])
    place.write(`${number}.txt`, `file-${number} ${"word ".repeat(20)}\n`.repeat(80));
  return place;
}

const over = (bytes, refusal) => (request) => request.raw.length > bytes && refusal;
const compactions = (place) => place.journal().filter(({ type }) => type === "compacted").length;

describe("a conversation that outgrows the server's window is summarised, and goes on", () => {
  test.each([
    ["sonnet", badRequest("prompt is too long: 11000 tokens > 10000 maximum")],
    ["sonnet", badRequest("Request exceeds the maximum size", 413)],
    [
      "lmstudio/qwen",
      badRequest("The tokens to keep from the initial prompt is greater than the context length."),
    ],
    ["MiniMax-M3", badRequest("invalid params, context window exceeds limit (2013)")],
    [
      "gemini",
      badRequest("The input token count (11000) exceeds the maximum number of tokens allowed (10000)."),
    ],
    ["4o", badRequest("Request body too large", 500)],
    ["vllm/x", badRequest("Range of input length should be [1, 10000]")],
    ["gpt", badRequest("E4711: the scroll does not fit the shelf")],
    ["deepseek", badRequest("输入内容过长，请缩短后重试")],
    ["sonnet", badRequest("Die Eingabe ist zu lang.", 422)],
    ["mistral", { status: 400, body: "" }],
  ])("on %s, at %j", async (model, refusal) => {
    const place = await withFiles(guarded([...READS, say("done")], over(WINDOW_BYTES, refusal)));
    const { json } = await turn(place, model);
    expect([json.message, compactions(place)]).toEqual(["done", 1]);
  });

  test("when the first request of a resumed session is refused in words never seen", async () => {
    const place = await withFiles([...READS, say("done")]);
    await turn(place, "sonnet");
    place.model.steps.push(...guarded([say("again")], over(WINDOW_BYTES, badRequest("Trop long."))));
    expect([(await turn(place, "4o")).json.message, compactions(place)]).toEqual(["again", 1]);
  });
});

describe("a refusal that is not about size is reported, and nothing is summarised", () => {
  const fromTheThirdFile = ({ raw }) => raw.includes("file-3");
  const deepInTheThirdFile = ({ raw }) => raw.includes("80\\tfile-3");

  test.each([
    ["Your organization has been disabled.", fromTheThirdFile],
    ["Invalid request: the name of a function is too long", fromTheThirdFile],
    ["Invalid request: temperature exceeds 2", fromTheThirdFile],
    ["The content was flagged by the usage policy.", deepInTheThirdFile],
    ["内容包含敏感词", deepInTheThirdFile],
  ])("'%s'", async (words, applies) => {
    const place = await withFiles(guarded(READS, (request) => applies(request) && badRequest(words)));
    const { json } = await turn(place, "4o");
    expect(json.error).toMatchObject({ code: "PROVIDER_ERROR", message: expect.stringContaining(words) });
    expect(place.model.requests.every(isMain)).toBe(true);
  });

  test("a short request is not even tried again", async () => {
    const place = await open(always(badRequest("No.")));
    expect([(await turn(place, "4o")).json.error.code, place.model.requests.length]).toEqual([
      "PROVIDER_ERROR",
      1,
    ]);
  });
});

describe("a prompt that never fitted", () => {
  const ask = (place, stdin) => place.belay(["-p", "go", "--session-id", "s", "--json"], { stdin });
  const log = (lines) => "INFO served in 12ms\n".repeat(lines);

  test.each([
    ["prompt is too long", 250_000],
    ["prompt is too long", 10_000],
    ["Zu viel.", 10_000],
  ])("by '%s', with %i lines, is not sent again with a later one", async (words, lines) => {
    const place = await open(guarded([say("ok")], over(100_000, badRequest(words))));
    expect((await ask(place, log(lines))).json.stop_reason).toBe("context_limit");
    const before = place.model.requests.length;
    expect((await ask(place)).json.message).toBe("ok");
    expect(place.model.requests.slice(before).map(({ raw }) => raw.includes("INFO"))).toEqual([false]);
  });

  test("leaves the conversation before it as it was", async () => {
    const place = await open(
      guarded([say("first answer"), say("ok")], over(100_000, badRequest("prompt is too long"))),
    );
    await ask(place);
    await ask(place, log(10_000));
    expect((await ask(place)).json.message).toBe("ok");
    const { raw } = place.model.requests.at(-1);
    expect([raw.includes("first answer"), raw.includes("INFO"), compactions(place)]).toEqual([
      true,
      false,
      0,
    ]);
  });
});

test.each(["deepseek-flash", "mistral-large-latest", "openrouter/anthropic/claude-sonnet-5.5"])(
  "%s, with its window of a million, is not summarised at 160,000 tokens",
  async (model) => {
    const counted = (number) => ({
      events: [
        {
          choices: [
            {
              delta: {
                tool_calls: [
                  {
                    id: `call0000${number}`,
                    function: { name: "Read", arguments: `{"file_path":"${number}.txt"}` },
                  },
                ],
              },
            },
          ],
        },
        { choices: [{ delta: {}, finish_reason: "tool_calls" }], usage: { prompt_tokens: 32_000 * number } },
      ],
    });
    const place = await withFiles([...[1, 2, 3, 4, 5].map(counted), say("done")]);
    expect([(await turn(place, model)).json.message, compactions(place)]).toEqual(["done", 0]);
  },
);
