import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { serve } from "../support/scratch.ts";
import {
  calling,
  cliTool,
  httpTool,
  resultsOf,
  schemaOf,
  TEXT,
  withTools,
  writeTool,
} from "./tool-json-support.ts";

/** The tools that the model was last offered, after the built-in ones. */
const offered = (place) => place.model.requests.at(-1).body.tools.slice(11, -2);

const marking = (fields = {}) => cliTool({ script: "echo first > mark", read_only: false, ...fields });

test("the model is offered each enabled tool with its own schema, and a damaged one only warns", async () => {
  const input_schema = schemaOf({ city: { type: "string", minLength: 2 } }, ["city"]);
  const tools = ["good", "damaged", "disabled", "denied"].map((name) => cliTool({ name, input_schema }));
  const place = await withTools(tools, { script: calling(["good", { city: "x" }]) });
  place.write(join(place.data, "tools/damaged/TOOL.json"), "{");
  await place.belay(["tool", "disable", "disabled"]);

  expect(await place.belay(["-p", "go", "--disallowed-tools", "denied"])).toMatchObject({
    stderr: expect.stringContaining("The tool 'damaged' is damaged. Run 'belay tool update damaged'"),
    exitCode: 0,
  });
  expect(offered(place)).toMatchObject([{ name: "good", description: "A demo", input_schema }]);
  expect(place.results()).toEqual([expect.stringContaining("The input does not fit good")]);
});

test("a damaged index does not stop a run", async () => {
  const place = await withTools([cliTool()], { script: [say("hi")] });
  place.write(join(place.data, "tools/.index.json"), "{");
  expect(await place.belay(["-p", "go"])).toMatchObject({
    stdout: "hi\n",
    stderr: expect.stringContaining(".index.json is damaged"),
  });
});

describe("the gate", () => {
  const LIST = schemaOf({ args: { type: "array", items: TEXT } });

  test("a file in a tool's input is guarded as in the shell, but one in its definition is not", async () => {
    const show = cliTool({ name: "show", binary: "cat", args_template: ["$ARGS"], input_schema: LIST });
    const own = cliTool({ name: "own", binary: "cat", args_template: ["private/a"] });
    const calls = ["open", "private/a", ".env"].map((path) => ["show", { args: [path] }]);
    const files = { open: "1", "private/a": "2", ".env": "3" };
    const place = await withTools([show, own], { files, script: calling(...calls, ["own"]) });
    await place.belay(["-p", "go", "--permission-mode", "dontAsk", "--disallowed-tools", "Read(private/**)"]);
    expect(place.results()).toEqual([
      "1",
      expect.stringContaining("denies it"),
      expect.stringContaining("may hold secrets"),
      "2",
    ]);
  });

  test("a rule that allows a tool does not lift a block rule that the input meets", async () => {
    const terraform = cliTool({
      name: "tf",
      binary: "terraform",
      read_only: false,
      args_template: ["$ARGS"],
      input_schema: LIST,
    });
    const script = calling(["tf", { args: ["destroy", "-auto-approve"] }]);
    const place = await withTools([terraform], { script, settings: { permissions: { allow: ["tf"] } } });
    const { exitCode, stderr } = await place.belay(["-p", "go"]);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining("the block rule")]);
  });

  test("read_only tools run in plan mode, and others do not", async () => {
    const { url, requests } = await serve((_request, response) => response.end());
    const tools = [
      cliTool({ name: "look", args_template: ["seen"] }),
      marking(),
      httpTool(url, { name: "unstated", read_only: undefined }),
    ];
    const place = await withTools(tools, { script: calling(["look"], ["demo"], ["unstated"]) });
    await place.belay(["-p", "go", "--permission-mode", "plan"]);
    const denial = "Permission denied: plan mode does not allow this tool.";
    expect(place.results()).toEqual(["seen", denial, denial]);
    expect([place.exists("mark"), requests]).toEqual([false, []]);
  });

  test("a write parks, whatever its input says, and runs once approved", async () => {
    const input = { approve: true, yes: "--approve" };
    const tool = marking({ input_schema: schemaOf({ approve: { type: "boolean" }, yes: TEXT }) });
    const place = await withTools([tool], { script: calling(["demo", input]) });
    const parked = await place.belay(["-p", "go", "--json"]);
    expect([parked.exitCode, place.exists("mark")]).toEqual([3, false]);
    expect(await place.shell(parked.json.error.retry)).toMatchObject({ exitCode: 0 });
    expect(place.read("mark")).toBe("first\n");
  });

  test("an approval does not carry over to changed files", async () => {
    const place = await withTools([marking()], { script: calling(["demo"]) });
    const parked = await place.belay(["-p", "go", "--json"]);
    writeTool(place, marking({ script: "echo second > mark" }));
    await place.belay(["tool", "update", "demo"]);
    expect(await place.shell(parked.json.error.retry)).toMatchObject({ exitCode: 3 });
    expect(place.exists("mark")).toBe(false);
  });

  test("a rule's pattern matches the tool's line", async () => {
    const tool = cliTool({
      args_template: ["$ENV"],
      input_schema: schemaOf({ env: TEXT }),
      read_only: false,
    });
    const place = await withTools([tool], {
      script: calling(["demo", { env: "staging" }], ["demo", { env: "live" }]),
      settings: { permissions: { allow: ["demo"], deny: ["demo(demo *--env=live*)"] } },
    });
    await place.belay(["-p", "go"]);
    expect(place.results()).toEqual(["staging", expect.stringContaining("Permission denied")]);
  });

  test("the agent cannot install, update or enable, from its shell or through a tool", async () => {
    const wrapper = cliTool({
      binary: "belay",
      args_template: ["$ARGS"],
      input_schema: schemaOf({ args: TEXT }),
    });
    const lines = ["tool install sources/demo", "tool update demo", "tool enable demo"];
    const calls = [
      ...lines.map((line) => ["Bash", { command: `belay ${line}` }]),
      ["demo", { args: lines[0] }],
    ];
    expect(await resultsOf([wrapper], calls)).toEqual(
      calls.map(() => expect.stringContaining("Only a person can")),
    );
  });

  test("disabling a tool holds in a run that has started", async () => {
    const disableThenCall = async () => {
      await place.belay(["tool", "disable", "demo"]);
      return callTool("demo", {});
    };
    const place = await withTools([marking()], { script: [disableThenCall, say("Done.")] });
    await place.belay(["-p", "go", "-y"]);
    expect(place.results()).toEqual([expect.stringContaining("is disabled")]);
    expect(place.exists("mark")).toBe(false);
  });
});

describe("credentials", () => {
  const env = {
    OPENAI_API_KEY: "dummy-openai-key",
    SHOP_TOKEN: "dummy-shop-token",
    SHOP_LOGIN: "dummy-shop-login",
    SHOP_ACCOUNT: "dummy-shop-account",
    SHOP_URL_KEY: "dummy-shop-url-key",
    SHOP_REGION: "europe-west",
  };
  const listNames = "env | grep -E '^(SHOP_|OPENAI_API_KEY)' | cut -d= -f1 | sort | xargs";

  async function shopTools() {
    const { url } = await serve((request, response) =>
      response.end(`${request.url} ${request.headers.account}`),
    );
    return [
      cliTool({ name: "plain", script: listNames }),
      cliTool({
        name: "named",
        script: `${listNames}; echo $SHOP_TOKEN`,
        env: ["SHOP_TOKEN", "OPENAI_API_KEY"],
      }),
      httpTool(`${url}/\${SHOP_REGION}/\${SHOP_URL_KEY}`, {
        name: "shop",
        auth_env: "SHOP_LOGIN",
        headers: { account: `\${SHOP_ACCOUNT}` },
      }),
    ];
  }

  test("reach only the tool that names them, and never the model or the journal", async () => {
    const script = calling(["Bash", { command: listNames }], ["plain"], ["named"], ["shop"]);
    const place = await withTools(await shopTools(), { script, env });
    await place.belay(["-p", "go", "-y", "-m", "claude-sonnet-4-6"]);
    expect(place.results()).toEqual([
      "SHOP_REGION",
      "SHOP_REGION",
      "OPENAI_API_KEY SHOP_REGION SHOP_TOKEN\n<REDACTED>",
      "/europe-west/<REDACTED> <REDACTED>",
    ]);
    expect(JSON.stringify(place.stored())).not.toContain("dummy-");
  });

  test("stay out of the shell while their tool is disabled or denied", async () => {
    const place = await withTools(await shopTools(), {
      script: calling(["Bash", { command: listNames }]),
      env,
    });
    await place.belay(["tool", "disable", "shop"]);
    await place.belay(["-p", "go", "-y", "-m", "claude-sonnet-4-6", "--disallowed-tools", "named"]);
    expect(place.results()).toEqual(["SHOP_REGION"]);
  });
});
