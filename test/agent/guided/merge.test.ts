import fc from "fast-check";
import { expect, test } from "vitest";
import { editBetween, mergeCode } from "../../../src/agent/guided/merge.ts";

const lines = (...texts) => `${texts.join("\n")}\n`;

test.each([
  [
    "a Python function, beside a closing note and an example of use",
    lines(
      "import os",
      "",
      "@cached",
      "def f(x):",
      "    return x",
      "",
      "def g():",
      "    pass",
      '"""',
      "def f is",
      '"""',
    ),
    lines("def f(x):", "    return x + 1", "", "result = f(1)", "print(result)"),
    lines(
      "import os",
      "",
      "@cached",
      "def f(x):",
      "    return x + 1",
      "",
      "def g():",
      "    pass",
      '"""',
      "def f is",
      '"""',
    ),
  ],
  [
    "a method written by itself",
    lines("class A:", "    def f(self):", "        return 1", "", "    def g(self):", "        return 2"),
    lines("def g(self):", "    return 3"),
    lines("class A:", "    def f(self):", "        return 1", "", "    def g(self):", "        return 3"),
  ],
  [
    "a class of which only some methods were written",
    lines("export class A {", "  f() {", "    return 1;", "  }", "", "  g() {", "    return 2;", "  }", "}"),
    lines("class A {", "  g() {", "    return 3;", "  }", "  h() {", "    return 4;", "  }", "}"),
    lines(
      "export class A {",
      "  f() {",
      "    return 1;",
      "  }",
      "",
      "  g() {",
      "    return 3;",
      "  }",
      "",
      "  h() {",
      "    return 4;",
      "  }",
      "}",
    ),
  ],
  [
    "a function with the import and the constant that it needs",
    lines("#!/usr/bin/env python3", "def f(x):", "    return x"),
    lines("import math", "import sys", "SCALE = 2", "def f(x):", "    return math.floor(x * SCALE)"),
    lines(
      "#!/usr/bin/env python3",
      "import math",
      "SCALE = 2",
      "",
      "def f(x):",
      "    return math.floor(x * SCALE)",
    ),
  ],
  [
    "an arrow function in place of a declared one, in CommonJS",
    lines("function f(a) {", "  return a;", "}", "", "module.exports = { f };"),
    lines("const f = (a) => a + 1;"),
    lines("const f = (a) => a + 1;", "", "module.exports = { f };"),
  ],
  [
    "a function whose signature and string span lines",
    lines("def f(", "    a,", "):", '    return """', "left", '"""', "", "X = 1"),
    lines("def f(a):", "    return a"),
    lines("def f(a):", "    return a", "", "X = 1"),
  ],
  [
    "a new function, which CommonJS must export too",
    lines("function f() {}", "", "module.exports = { f };"),
    lines("function g() {}", "module.exports = { g };"),
    lines("function f() {}", "", "function g() {}", "", "module.exports = { f, g };"),
  ],
  [
    "a new function that the model did not export",
    lines("function f() {}", "", "module.exports = { f };"),
    lines("function g() {}"),
    lines("function f() {}", "", "function g() {}", "", "module.exports = { f, g };"),
  ],
  [
    "a whole file that has no definitions",
    lines('{"port": 80}'),
    lines('{"port": 8080}'),
    lines('{"port": 8080}'),
  ],
  [
    "one of several constants",
    lines("HOST = 'a'", "PORT = 80", "DEBUG = False"),
    lines("HOST = 'a'", "PORT = 8080"),
    lines("HOST = 'a'", "PORT = 8080", "DEBUG = False"),
  ],
])("%s goes in its place, and the rest stays", (_name, file, code, merged) => {
  expect(mergeCode(file, code, true)?.text).toBe(merged);
});

test("what has no place is named", () => {
  expect(mergeCode("def f():\n    pass\n", "def f():\n    return 1\nprint(f())", true)?.leftOut).toEqual([
    "print(f())",
  ]);
});

test("code that skips a part is refused", () => {
  expect(
    mergeCode("def f():\n    a()\n    b()\n", "def f():\n    c()\n    # ... rest of the code", true),
  ).toBeUndefined();
});

test("a file that was not shown whole is never replaced whole", () => {
  expect(mergeCode("one\ntwo\n", "something else entirely\n", false)?.text).toBe("one\ntwo\n");
});

test("an edit applies exactly once, and so does its reverse", () => {
  const text = fc
    .array(fc.constantFrom("a", "b", "", "  c"), { minLength: 1 })
    .map((each) => `top\n${lines(...each)}`);
  fc.assert(
    fc.property(text, text, (before, after) => {
      fc.pre(before !== after);
      const { old_string, new_string } = editBetween(before, after);
      expect([before.split(old_string).join(new_string), after.split(new_string).join(old_string)]).toEqual([
        after,
        before,
      ]);
    }),
    { seed: 1 },
  );
});
