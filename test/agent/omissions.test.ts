import { describe, expect, test } from "vitest";
import { checkNothingOmitted } from "../../src/agent/tools/omissions.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const OPENING = "function total(cart) {\n  return sum(cart);\n}\n\n";
const REST =
  "function tax(cart) {\n  return total(cart) * RATE;\n}\n\nfunction ship(cart) {\n  return FLAT;\n}\n";
const CHANGED = "function total(cart) {\n  return round(sum(cart));\n}\n\n";

function isRefused(before, after, path = "cart.js") {
  try {
    checkNothingOmitted(before, after, path);
    return false;
  } catch {
    return true;
  }
}

test.each([
  "// ... rest of the code unchanged ...",
  "// … rest unchanged",
  "// ...",
  "//...existing code...",
  "// Rest of the file remains the same",
  "// The rest of your code here",
  "// (remaining functions omitted for brevity)",
  "// [Previous implementation stays as is]",
  "// tax and ship unchanged",
  "// ... tax(), ship() and the other helpers are exactly as they were before ...",
  "// Keep existing methods",
  "// existing code",
  "// same as before",
  "// No changes below this line",
  "// Other functions...",
  "// etc., unchanged",
  "// <snip>",
  "/* ... */",
  "/* unchanged */",
  "/** Everything else stays the same. */",
  "{/* ... existing JSX ... */}",
  "<!-- rest of the template unchanged -->",
  "<%# ... rest unchanged %>",
  "{# ... other blocks ... #}",
  "{{!-- ... unchanged ... --}}",
  "# ... (rest of the script)",
  "#...",
  '"""... rest unchanged ..."""',
  "...  # rest of the class unchanged",
  "pass  # existing implementation",
  "-- ... remaining columns ...",
  ";; ... other definitions unchanged",
  "% ... rest of the document ...",
  "' ... existing code ...",
  "REM rest of the script unchanged",
  "(* ... unchanged ... *)",
  "function tax(cart) { /* unchanged */ }",
  "... rest of the file unchanged ...",
  "... (unchanged)",
  "...(rest unchanged)...",
  "[rest of the document unchanged]",
  "*(remaining sections unchanged)*",
  "[...]",
  "Rest of the file unchanged.",
  "...",
  "…",
  "// ... 其余代码保持不变",
  "// 以下省略",
  "# resto del código sin cambios",
  "// остальной код без изменений",
])("%s is refused in the place of code", (note) => {
  expect(isRefused(OPENING + REST, `${CHANGED}${note}\n`)).toBe(true);
  expect(isRefused(REST + OPENING, `  ${note}\n\n${CHANGED}`)).toBe(true);
});

test.each([
  [
    "beside more new code than it hides",
    OPENING + REST,
    `${CHANGED}${"log(1);\n".repeat(9)}// ... rest unchanged\n`,
  ],
  ["as dots alone, after more new code", OPENING + REST, `${CHANGED}${"log(1);\n".repeat(9)}// ...\n`],
  ["as a function's body", OPENING + REST, `function total(cart) {\n  // ...\n}\n\n${REST}`],
  ["above new code", OPENING + REST, "// ... existing code ...\nfunction gift() {}\n"],
  ["with no dots, above new code", OPENING, "// Existing code\nfunction gift() {\n  a();\n  b();\n}\n"],
  ["as an item of a list", "- one\n- two\n- three\n", "- uno\n- ... (other items unchanged)\n", "a.md"],
  ["in JSON", '{\n"a": 1,\n"b": 2,\n"c": 3\n}', '{\n"a": 5,\n"...": "others"\n}', "a.json"],
  [
    "in a document's example",
    "```\none\ntwo\nthree\n```\n",
    "```\nuno\n// ... rest unchanged\n```\n",
    "a.md",
  ],
  ["a second time", `// ...\n${OPENING}${REST}`, `// ...\n${OPENING}// ...\n`],
])("a note is refused %s", (_, before, after, path = "cart.js") => {
  expect(isRefused(before, after, path)).toBe(true);
});

describe("honest text passes, even where code is removed", () => {
  test.each([
    "  ...rest,",
    "  ...existing",
    "  ...other as Props,",
    "  ...rest } = props;",
    "  ...remaining.map(priceOf),",
    "  ...infer Rest extends string[]",
    "  ...(existing",
    "  ...new Set(existing),",
    "  ...(await rest(cart)),",
    "/**\n * Empty carts come back\n * unchanged.\n */",
    "[...rest]",
    "[...existing, ...others]",
    "(existing or previous)",
    "[existing files]: https://example.com/files",
    "* Existing files",
    "# Other functions",
    "## Unchanged",
    'log("// ... rest unchanged");',
    '"... rest of the code unchanged ...",',
    "'existing code',",
    "// Taxes and shipping moved to checkout.js.",
    "// Returns its input unchanged when the cart is empty.",
    "// The rest of the pipeline expects cents, not dollars.",
    "// Other fields are unchanged.\nreturn { ...cart, total };",
    "// Keep the existing file\nkeep(file);",
    "// Leave the rest unchanged.\nreturn cart;",
    "// Loading...",
    "// TODO: implement the rest",
    "// Same origin only",
    "// Old API",
    "const UNCHANGED = 0;",
    "i--; // previous",
    "#include <rest.h>",
  ])("%s", (text) => {
    const path = /^[#*]+ /.test(text) ? "notes.md" : "cart.js";
    expect(isRefused(OPENING + REST, `${CHANGED}${text}\n`, path)).toBe(false);
  });

  test("Python's ellipsis", () => {
    const before = "class Cart:\n    def total(self):\n        a = 1\n        return a\n";
    expect(isRefused(before, "class Cart(Protocol):\n    def total(self):\n        ...\n", "cart.py")).toBe(
      false,
    );
  });

  test("a doctest", () => {
    const after = '"""\n>>> for item in cart:\n...     print(item)\n"""\n';
    expect(isRefused('"""\nTo come.\n"""\n', after, "cart.py")).toBe(false);
  });

  test("a note that was already there, wherever it moves", () => {
    const note = "// ... rest unchanged ...\n";
    expect(isRefused(OPENING + note + REST, `  ${note}${CHANGED}`)).toBe(false);
  });

  test("a note that takes nothing's place", () => {
    expect(isRefused(OPENING + REST, `${CHANGED}${REST}// ... existing code ...\n`)).toBe(false);
  });

  test("a new example in a document", () => {
    const after = "# Use\n```js\nsetUp();\n// ... rest of your code\n```\n";
    expect(isRefused("# Usage\nTo come.\n", after, "README.md")).toBe(false);
  });
});

test("Write and Edit refuse a note, change nothing, and give advice that works", async () => {
  const note = "// ... rest unchanged";
  const place = await scratch({ files: { "cart.js": OPENING + REST } });
  const edit = (old_string, new_string) => ["Edit", { file_path: "cart.js", old_string, new_string }];
  let afterRefusals: string;
  const results = await runCalls(place, [
    ["Read", { file_path: "cart.js" }],
    ["Write", { file_path: "cart.js", content: CHANGED + note }],
    edit(REST, note),
    () => (afterRefusals = place.read("cart.js")),
    edit(REST, ""),
    edit("}\n", `}\n${note}`),
    ["Write", { file_path: "example.js", content: note }],
  ]);
  expect(results.slice(1, 3)).toEqual(Array(2).fill(expect.stringMatching(/rest unchanged.*in full/)));
  expect(afterRefusals).toBe(OPENING + REST);
  expect([place.read("cart.js"), place.read("example.js")]).toEqual([`${OPENING.trim()}\n${note}\n`, note]);
});
