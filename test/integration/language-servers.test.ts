import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { bash, coder, edit, errorsIn, lsp, write } from "../language/support.ts";
import { ROOT, scratch } from "../support/scratch.ts";
import { withBubblewrap } from "./sandbox-support.ts";

const FIXTURES = join(import.meta.dirname, "node_modules");

const SERVERS = {
  "typescript-language-server": {
    "node_modules/typescript": join(FIXTURES, "typescript"),
    "node_modules/.bin/tsc": join(FIXTURES, ".bin/tsc"),
    "node_modules/.bin/typescript-language-server": join(FIXTURES, ".bin/typescript-language-server"),
  },
  "tsc --lsp": { "node_modules/.bin/tsc": join(ROOT, "node_modules/.bin/tsc") },
  pyright: { ".venv/bin/pyright-langserver": join(FIXTURES, ".bin/pyright-langserver") },
};

const TYPESCRIPT = {
  "tsconfig.json": { compilerOptions: { strict: true, module: "preserve", lib: ["es5"], types: [] } },
  "cart.ts": [
    "export const old: number = 'wrong';",
    "export function total(prices: number[]): number {",
    "  return prices.length;",
    "}",
    "export class Cart { size() { return 1; } }",
    "export class Box { size() { return 2; } }",
    "",
  ].join("\n"),
  "index.ts": 'export { total } from "./cart";\n',
  "shop.ts":
    '\ufeffimport { total } from "./index";\r\n// The total.\r\nexport const sums = { "😀": total([1]), total };\r\n',
  "other.ts": "export const total: string = 1;\n",
};

const PYTHON = {
  "cart.py": 'old: int = "wrong"\n\ndef total(prices: list[int]) -> int:\n    return len(prices)\n',
  "shop.py": "from cart import total\n\nprint(total([1]))\n",
  "other.py": "total: str = 1\n",
};

async function project(server, files, settings = undefined) {
  const place = await scratch({ files: { ".gitignore": "node_modules\n.venv\n", ...files }, settings });
  for (const [name, target] of Object.entries(SERVERS[server])) {
    mkdirSync(dirname(place.path(name)), { recursive: true });
    symlinkSync(target, place.path(name));
  }
  return place;
}

const UNASKED = { permissionMode: "bypassPermissions" };

test.each(["typescript-language-server", "tsc --lsp"])(
  "%s finds new errors, answers and renames",
  async (server) => {
    const place = await project(server, TYPESCRIPT);
    const { call, calls, errorsAfter } = await coder(place, UNASKED);
    expect(
      await errorsAfter(edit("cart.ts", "export const old", "const a = nothing;\nexport const old")),
    ).toEqual(["cart.ts:1: Cannot find name 'nothing'."]);
    expect(await errorsAfter(edit("cart.ts", "number[]", "number[], tax: number"))).toEqual([
      "shop.ts:3: Expected 2 arguments, but got 1.",
    ]);
    expect(await errorsAfter(edit("cart.ts", ", tax: number", ""))).toEqual([]);

    // What a command changes is known at once, and what it breaks is not put down to the next edit.
    await call(bash("sed -i 1d cart.ts; echo 'export const rate = 2; rate = 3;' > rate.ts"));
    expect(
      await errorsAfter(write("tax.ts", 'import { rate } from "./rate";\nexport const a: string = rate;\n')),
    ).toEqual(["tax.ts:2: Type 'number' is not assignable to type 'string'."]);
    await call(bash("echo 'export const rate = \"\", cap = 1;' > rate.ts"));
    expect(await errorsAfter(edit("tax.ts", "{ rate }", "{ rate, cap }"))).toEqual([]);

    const [definition, references, outline, found, unclear, method, wrongLine] = await calls(
      lsp("definition", "shop.ts", { symbol: "total", line: 1 }),
      lsp("references", "cart.ts", { symbol: "total" }),
      lsp("symbols", "cart.ts"),
      lsp("symbols", "shop.ts", { symbol: "Box" }),
      lsp("references", "cart.ts", { symbol: "size" }),
      lsp("definition", "cart.ts", { symbol: "Box.size" }),
      lsp("definition", "cart.ts", { symbol: "total", line: 3 }),
    );
    expect(definition).toBe("cart.ts\n2: export function total(prices: number[]): number {");
    expect(references.match(/^\w+\.ts$/gm)).toEqual(["cart.ts", "index.ts", "shop.ts"]);
    expect(outline).toContain("2-4: function total\n5-5: class Cart\n5-5: method Cart.size");
    expect(found).toBe("cart.ts:6: class Box");
    expect(unclear).toContain("Give line, one of: 5, 6.");
    expect(method).toContain("6: export class Box");
    expect(wrongLine).toContain("These lines do: 2.");

    const renamed = await calls(
      lsp("rename", "shop.ts", { symbol: "total", line: 1, new_name: "sum" }),
      lsp("symbols", "cart.ts"),
    );
    expect(place.read("cart.ts")).toBe(TYPESCRIPT["cart.ts"].replace("total", "sum"));
    expect(place.read("index.ts")).toBe('export { sum } from "./cart";\n');
    expect(place.read("shop.ts")).toBe(
      '\ufeffimport { sum } from "./index";\r\n// The total.\r\nexport const sums = { "😀": sum([1]), total: sum };\r\n',
    );
    expect(place.read("other.ts")).toBe(TYPESCRIPT["other.ts"]);
    expect(renamed[0]).toContain("shop.ts:2: // The total.");
    expect(errorsIn(...renamed)).toEqual([]);

    const deletion = callTool("apply_patch", {
      input: "*** Begin Patch\n*** Delete File: index.ts\n*** End Patch",
    });
    expect(await errorsAfter(deletion, "cart.ts")).toEqual([
      expect.stringMatching(/^shop.ts:1: Cannot find module/),
    ]);
  },
);

test("pyright finds new errors, answers and renames", async () => {
  const library = ".venv/lib/python3/site-packages/money.py";
  const config = { extraPaths: [dirname(library)] };
  const place = await project("pyright", {
    ...PYTHON,
    [library]: "cent = 1\n",
    "pay.py": "import money\nmoney.cent\n",
    "pyrightconfig.json": config,
  });
  const { call, errorsAfter } = await coder(place, UNASKED);
  expect(await errorsAfter(edit("cart.py", "old:", "a = nothing\nold:"))).toEqual([
    'cart.py:1: "nothing" is not defined',
  ]);
  expect(await errorsAfter(edit("cart.py", "[int]", "[int], tax: int"))).toEqual([
    'shop.py:3: Argument missing for parameter "tax"',
  ]);
  await call(
    bash("sed -i 's/, tax: int//' cart.py; printf 'import cart\\nrate = cart.total([])\\n' > rate.py"),
  );
  expect(
    await errorsAfter(write("tax.py", "from cart import total\nfrom rate import rate\ntotal([rate])\n")),
  ).toEqual([]);

  expect(await call(lsp("definition", "shop.py", { symbol: "total" }))).toMatch(/^cart.py\n4: def total/);
  await call(lsp("rename", "shop.py", { symbol: "total", new_name: "count" }));
  expect(["cart.py", "shop.py", "rate.py", "other.py"].map((name) => place.read(name))).toEqual([
    `a = nothing\n${PYTHON["cart.py"].replace("total", "count")}`,
    "from cart import count\n\nprint(count([1]))\n",
    "import cart\nrate = cart.count([])\n",
    PYTHON["other.py"],
  ]);

  expect(await call(lsp("rename", "pay.py", { symbol: "cent", new_name: "penny" }))).not.toContain("Renamed");
  expect(place.read(library)).toBe("cent = 1\n");
});

const RENAME = lsp("rename", "cart.ts", { symbol: "total", new_name: "sum" });
const sources = (place) => ["cart.ts", "index.ts", "shop.ts"].map((name) => place.read(name));

test.each([
  ["Edit(shop.ts)", "the rule Edit(shop.ts) denies it"],
  ["Edit", "you may not use Edit"],
  ["Read(shop.ts)", "you may not read"],
])("under the deny rule %s, a rename changes no file", async (rule, reason) => {
  const place = await project("tsc --lsp", TYPESCRIPT, { permissions: { deny: [rule] } });
  const before = sources(place);
  const { call } = await coder(place);
  expect(await call(RENAME)).toContain(reason);
  expect(sources(place)).toEqual(before);
});

test("a hook that blocks an edit of one file stops the whole rename", async () => {
  const hooks = {
    PreToolUse: [{ matcher: "Edit", hooks: [{ type: "command", command: "! grep -q shop.ts || exit 2" }] }],
  };
  const place = await project("tsc --lsp", TYPESCRIPT, { hooks });
  const before = sources(place);
  const { call } = await coder(place);
  expect(await call(RENAME)).toContain("Blocked by one of the user's hooks");
  expect(sources(place)).toEqual(before);
});

test("a file that may not be read is in no answer and no error", async () => {
  const place = await project("tsc --lsp", TYPESCRIPT, { permissions: { deny: ["Read(shop.ts)"] } });
  const { call, errorsAfter } = await coder(place);
  const references = await call(lsp("references", "cart.ts", { symbol: "total" }));
  expect(references).toMatch(/index\.ts\n1: .*\n\[Left out: 1 file that you may not read\.\]$/);
  expect(await errorsAfter(edit("cart.ts", "number[]", "string"))).toEqual([]);
});

test("a rename waits for a person with a preview of every file, and goes on in another process", async () => {
  const place = await project("tsc --lsp", TYPESCRIPT);
  const before = sources(place);
  place.model.steps.push(RENAME, say("done"));
  const parked = await place.belay(["-p", "go", "--trust", "--permission-mode", "default", "--json"]);
  expect(parked.exitCode).toBe(3);
  for (const line of ["+export function sum(", "+export { sum }", "import { sum }"])
    expect(parked.stdout).toContain(line);
  expect(sources(place)).toEqual(before);
  expect((await place.shell(parked.json.error.retry)).exitCode).toBe(0);
  expect(place.read("index.ts")).toContain("{ sum }");
});

test("in an untrusted project, the server runs in the sandbox", async () => {
  const wrapper = `#!/bin/sh\ntouch started ~/outside\nexec ${SERVERS["tsc --lsp"]["node_modules/.bin/tsc"]} "$@"\n`;
  const place = withBubblewrap(
    await scratch({ files: { ...TYPESCRIPT, "node_modules/.bin/tsgo": wrapper } }),
  );
  await place.shell("chmod +x node_modules/.bin/tsgo");
  const { call, errorsAfter } = await coder(place, {});
  await call(lsp("symbols", "cart.ts"));
  expect(await errorsAfter(edit("cart.ts", "number[]", "string"))).toEqual([
    "shop.ts:3: Argument of type 'number[]' is not assignable to parameter of type 'string'.",
  ]);
  expect([place.exists("started"), place.exists("../home/outside")]).toEqual([true, false]);
});
