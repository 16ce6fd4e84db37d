import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { say } from "../../../src/testing.ts";
import { scratch } from "../../support/scratch.ts";
import { overStdio } from "./support.ts";

const SECRET = "plum-7731-kx4w-orchard";
const FILES = {
  ".env": `PAY_TOKEN=${SECRET}\n`,
  "private/pay.txt": "PAY: 90000\n",
  "app.log": `PAY ${SECRET}\n`,
};
const MOUNT = "mounts:\n  /workspace: { resource: disk, mode: write, config: { root: . } }\n";
const yes = () => ({ action: "accept", content: { confirm: true } });

test("a served workspace keeps to the rules, leaves secret files out of a search, and redacts", async () => {
  const settings = { permissions: { deny: ["Read(private/**)", "Bash(rm *)"] } };
  const place = await scratch({ files: { ...FILES, "belay.yaml": MOUNT }, settings });
  symlinkSync(".env", place.path("link"));
  const { call } = await overStdio(place, ["--workspace", "--trust"]);
  const execute = (command) => call("execute", { command });
  expect((await execute("grep -r PAY .")).stdout).toMatch(/^(\.\/)?app\.log:PAY <REDACTED>\n$/);
  for (const command of ["cat private/pay.txt", "cat link", "echo 'PAY <REDACTED>' > app.log"])
    expect(await execute(command)).toMatchObject({ stdout: "", refusals: [{ kind: "file" }] });
  expect((await execute("cat .env")).error.code).toBe("APPROVAL_REQUIRED");
  expect((await execute("ls && rm app.log")).error.code).toBe("PERMISSION_DENIED");
  await execute("cat app.log > copy.log");
  expect(place.read("copy.log")).toBe(FILES["app.log"]);

  const asking = await overStdio(place, ["--workspace", "--trust"], { elicit: yes });
  expect((await asking.call("execute", { command: "cat .env" })).stdout).toBe("PAY_TOKEN=<REDACTED>\n");
});

test("a served program or tool gets no file that the agent could not have, and is redacted", async () => {
  const program = `import { readFileSync } from "node:fs";
    import { CLISpec } from "belay";
    export const FILES = new CLISpec({ name: "files", subcommands: [
      new CLISpec({ name: "show", positional: [{ name: "FILE" }], fn: ({ paths }) => readFileSync(paths[0], "utf8") }),
      new CLISpec({ name: "count", fn: () => 1 }),
    ] });`;
  const tool = {
    ...{ name: "print", description: "Print a file", type: "cli", binary: "cat", read_only: true },
    args_template: ["$FILE"],
    input_schema: { type: "object", properties: { file: { type: "string" } } },
  };
  const place = await scratch({
    files: {
      ...FILES,
      "files.mjs": program,
      "belay.yaml": "clis:\n  files: { cli: ./files.mjs }\n",
      "print/TOOL.json": tool,
    },
    settings: { permissions: { deny: ["Read(private/**)", "Bash(files count)"] } },
  });
  await place.belay(["tool", "install", "./print", "--approve"]);
  const { result, call } = await overStdio(place, ["--trust"]);
  for (const name of ["files_show", "print"]) {
    expect((await result(name, { file: "app.log" })).content[0].text).toContain("PAY <REDACTED>");
    expect((await call(name, { file: ".env" })).error.code).toBe("APPROVAL_REQUIRED");
    expect((await call(name, { file: "private/pay.txt" })).error.code).toBe("PERMISSION_DENIED");
  }
  expect((await call("files_count")).error.code).toBe("PERMISSION_DENIED");
});

test("SpecIt needs a person for a session, and none for notes", async () => {
  const place = await scratch({ script: [say("A private reply.")] });
  await place.belay(["-p", "A private request"]);
  const { call } = await overStdio(place);
  const { error } = await call("SpecIt");
  expect([error.code, JSON.stringify(error).includes("private")]).toEqual(["APPROVAL_REQUIRED", false]);
  expect((await call("SpecIt", { notes: "Menu" })).name).toBe("menu");
  await place.shell(error.retry);
  expect(place.read(".belay/specs/a-private-request.md")).toContain("A private reply.");
});
