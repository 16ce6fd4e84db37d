import { describe, expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { scratch, serve } from "../../support/scratch.ts";

const SUM = "// Adds up.\nexport function sum(a, b) {\n  return a - b;\n}\n\nexport const ZERO = 0;\n";
const PROJECT = {
  "src/sum.mjs": SUM,
  "src/other.mjs": "export const other = 'unrelated';\n",
  "sum.test.mjs":
    'import assert from "node:assert";\nimport { sum } from "./src/sum.mjs";\nassert.equal(sum(2, 3), 5);\n',
};

const code = (text) => say(`\`\`\`js\n${text}`);
const sumOf = (expression) => code(`function sum(a, b) {\n  return ${expression};\n}`);
const choice = (text) => say(JSON.stringify({ choice: text }));

const open = (script, files = PROJECT) =>
  scratch({ files, script, settings: { model: "ollama/tiny", providers: { ollama: { guided: true } } } });
const ask = (place, prompt, flags = ["-y"]) => place.belay(["-p", prompt, "--json", ...flags]);
const toolsCalled = (place) =>
  place
    .journal()
    .flatMap(({ message }) => message?.content ?? [])
    .filter(({ type }) => type === "call")
    .map(({ name, input }) => `${name} ${input.command ?? input.file_path ?? input.pattern}`);

describe("a bug behind a failing test", () => {
  test("is fixed from one request, which holds the file and the failure and no tools", async () => {
    const place = await open([sumOf("a + b")]);
    const run = await ask(place, "The tests fail. Fix it.");
    expect([run.exitCode, run.json.message]).toEqual([
      0,
      "Changed src/sum.mjs. `node --test sum.test.mjs` passes.",
    ]);
    expect(place.read("src/sum.mjs")).toBe(SUM.replace("a - b", "a + b"));
    expect(toolsCalled(place)).toEqual([
      "Bash node --test sum.test.mjs",
      "Read sum.test.mjs",
      "Read src/sum.mjs",
      "Edit src/sum.mjs",
      "Bash node --test sum.test.mjs",
    ]);
    const [{ body, raw }, ...others] = place.model.requests;
    expect([body.tools, others]).toEqual([undefined, []]);
    expect(body.messages[1].content).toMatch(/src\/sum\.mjs:\n```\n\/\/ Adds up\..*-1 == 5/s);
    expect(raw).not.toMatch(/unrelated|node:internal/);
    expect(raw.length).toBeLessThan(2000);
  });

  test("Belay's own tools are not reported as added ones that go unused", async () => {
    const run = await ask(await open([sumOf("a + b")]), "The tests fail. Fix it.");
    expect(run.stderr).toContain("Edit src/sum.mjs");
    expect(run.stderr).not.toContain("added tool");
  });

  test("a wrong edit is shown its failure once, and is then taken back for a fresh start", async () => {
    const script = [sumOf("a * b"), say("It multiplies"), sumOf("a * b + 1"), sumOf("b + a")];
    const place = await open(script);
    expect((await ask(place, "Fix src/sum.mjs")).exitCode).toBe(0);
    const [, , repair, fresh] = place.model.requests;
    expect(repair.raw).toContain("6 == 5");
    expect(fresh.raw).not.toContain("a * b");
    expect(fresh.body.options.temperature).toBeGreaterThan(0);
    expect(place.read("src/sum.mjs")).toBe(SUM.replace("a - b", "b + a"));
  });

  test("a model that finds no fix exits 1, and leaves the files as they were", async () => {
    let count = 10;
    const guess = ({ body }) => (body.format ? choice("edit src/sum.mjs") : sumOf(count++));
    const place = await open(Array(30).fill(guess));
    const run = await ask(place, "Fix the bug");
    expect([run.exitCode, run.json.stop_reason, place.read("src/sum.mjs")]).toEqual([1, "check_failed", SUM]);
  });

  test("prose with no code is never a success", async () => {
    const place = await open(Array(30).fill(say("You should look at the operator.")));
    expect((await ask(place, "Fix the bug")).json.error.code).toBe("CHECK_FAILED");
  });

  test("among several files, each function goes to the one that has it", async () => {
    const place = await open([
      code("export const other = 'unrelated';\n\nfunction sum(a, b) {\n  return a + b;\n}"),
    ]);
    expect((await ask(place, "Fix the bug in other.mjs or sum.mjs.")).exitCode).toBe(0);
    expect([place.read("src/other.mjs"), place.read("src/sum.mjs")]).toEqual([
      PROJECT["src/other.mjs"],
      SUM.replace("a - b", "a + b"),
    ]);
  });

  test("for new code, a grammar holds the choice of file to those that are no tests", async () => {
    const place = await open([choice("edit src/sum.mjs"), sumOf("a + b")]);
    expect(
      (await ask(place, "Implement the function in other.mjs or sum.mjs for sum.test.mjs.")).exitCode,
    ).toBe(0);
    expect(place.model.requests[0].body.format.properties.choice.enum).toEqual([
      "edit src/other.mjs",
      "edit src/sum.mjs",
    ]);
  });

  test("a file with CRLF and a byte-order mark keeps them", async () => {
    const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const place = await open([sumOf("a + b")], { ...PROJECT, "src/sum.mjs": saved(SUM) });
    await ask(place, "Fix the bug");
    expect(place.read("src/sum.mjs")).toBe(saved(SUM.replace("a - b", "a + b")));
  });

  test("--until is the check", async () => {
    const place = await open([sumOf("a + b")]);
    const run = await ask(place, "Fix src/sum.mjs", ["-y", "--until", "node sum.test.mjs"]);
    expect([run.exitCode, toolsCalled(place)[0]]).toEqual([0, "Bash node sum.test.mjs"]);
  });
});

describe("the gate", () => {
  test("parks an edit, and the run goes on from its journal once that is approved", async () => {
    const place = await open([sumOf("a + b")]);
    const parked = await ask(place, "Fix the bug", [
      "--permission-mode",
      "default",
      "--allowed-tools",
      "Bash(node *)",
    ]);
    expect([parked.exitCode, place.read("src/sum.mjs")]).toEqual([3, SUM]);
    const run = await place.shell(parked.json.error.retry);
    expect([run.json.message, place.model.requests.length]).toEqual([expect.stringContaining("passes"), 1]);
  });

  test("a denied edit ends the run, and a denied file is never shown", async () => {
    const place = await open([sumOf("a + b")]);
    const denials = ["--disallowed-tools", "Edit(src/**),Read(src/other.mjs)"];
    const run = await ask(place, "Fix src/sum.mjs, which is like src/other.mjs", ["-y", ...denials]);
    expect([run.exitCode, run.json.message]).toEqual([1, expect.stringContaining("Permission denied")]);
    expect([place.read("src/sum.mjs"), place.model.requests[0].raw.includes("unrelated")]).toEqual([
      SUM,
      false,
    ]);
  });

  test("in plan mode the model only answers", async () => {
    const place = await open([say("Use a plus.")]);
    const run = await ask(place, "Fix src/sum.mjs", ["--permission-mode", "plan"]);
    expect([run.json.message, toolsCalled(place)]).toEqual(["Use a plus.", ["Read src/sum.mjs"]]);
  });
});

describe("other work", () => {
  test("a feature is not done while its own test fails", async () => {
    const files = {
      ...PROJECT,
      "sum.test.mjs":
        'import { twice } from "./src/sum.mjs";\nif (twice(4) !== 8) throw new Error("not 8");\n',
    };
    const twice = (body) => code(`function twice(n) {\n  return ${body};\n}\n\nconsole.log(twice(2));`);
    const place = await open([twice("n * n"), say("It squares"), twice("n * 2")], files);
    expect((await ask(place, "Add twice(n) to src/sum.mjs")).exitCode).toBe(0);
    expect(place.read("src/sum.mjs")).toBe(
      SUM.replace("}\n", "}\n\nexport function twice(n) {\n  return n * 2;\n}\n"),
    );
  });

  test("a failure that has nothing to do with the request does not undo the work", async () => {
    const place = await open([code("export const other = 'changed';")]);
    const run = await ask(place, "Make the constant in src/other.mjs say changed");
    expect([run.exitCode, run.json.message]).toEqual([0, expect.stringContaining("still fails")]);
    expect(place.read("src/other.mjs")).toBe("export const other = 'changed';\n");
  });

  test("a rename changes whole words in every file, and no path", async () => {
    const files = {
      ...PROJECT,
      "src/sum.mjs": "export const sum = (a, b) => a + b;\nexport const summary = 1;\n",
    };
    const place = await open([say('{"old_name": "sum", "new_name": "add"}')], files);
    expect((await ask(place, "Rename the function sum to add")).exitCode).toBe(0);
    expect(place.read("src/sum.mjs")).toBe(
      "export const add = (a, b) => a + b;\nexport const summary = 1;\n",
    );
    expect(place.read("sum.test.mjs")).toContain('import { add } from "./src/sum.mjs"');
  });

  test("a chore is tried again after a failure, and never writes over source", async () => {
    const script = [code("ls *.nope"), code("echo > src/sum.mjs"), code("# Tidy\nrm a.log")];
    const place = await open(script, { ...PROJECT, "a.log": "old" });
    const run = await ask(place, "Delete the log files");
    expect([run.exitCode, run.json.message]).toEqual([0, "Ran `ls *.nope`, then `rm a.log`."]);
    expect([place.exists("a.log"), place.read("src/sum.mjs")]).toEqual([false, SUM]);
    expect(run.stderr).toContain("would write over a file");
  });

  test("a chore whose first line fails is not done", async () => {
    const script = [code("mv a.log logs/\necho moved"), code("mkdir logs\nmv a.log logs/")];
    const place = await open(script, { "a.log": "old" });
    expect([(await ask(place, "Move the log files")).exitCode, place.read("logs/a.log")]).toEqual([0, "old"]);
  });

  test("a question is answered from the file, with the project's instructions and the earlier answer", async () => {
    const place = await open([say("It subtracts."), say("Yes.")], { ...PROJECT, "AGENTS.md": "Be exact." });
    expect((await ask(place, "What does src/sum.mjs do?", [])).json.message).toBe("It subtracts.");
    await ask(place, "Is sum.mjs wrong?", ["--resume"]);
    expect(place.model.requests[1].raw).toMatch(/Be exact\..*It subtracts\..*return a - b/s);
  });

  test("a larger model carries a guided session on", async () => {
    const place = await open([sumOf("a + b"), callTool("Read", { file_path: "src/sum.mjs" }), say("Right.")]);
    await ask(place, "Fix the bug");
    expect((await ask(place, "Check it", ["--resume", "-m", "sonnet"])).json.message).toBe("Right.");
  });
});

test.each([
  ["3 billion parameters", 3.1e9, ["tools"], false],
  ["30 billion parameters", 30e9, ["tools"], true],
  ["30 billion parameters and no tools in its template", 30e9, [], false],
])(
  "whether a model with %s is offered tools comes from its server",
  async (_name, count, capabilities, isOffered) => {
    const server = await serve(({ url }, response) => {
      const shown = { capabilities, model_info: { "general.parameter_count": count } };
      response.end(
        JSON.stringify(url === "/api/chat" ? { message: { content: "Hello." }, done: true } : shown),
      );
    });
    const place = await scratch({ env: { OLLAMA_API_URL: server.url } });
    expect((await ask(place, "hi", ["-m", "ollama/any"])).json.message).toBe("Hello.");
    expect("tools" in JSON.parse(server.requests.at(-1).body)).toBe(isOffered);
  },
);
