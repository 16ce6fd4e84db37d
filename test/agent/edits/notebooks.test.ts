import { expect, test } from "vitest";
import { runCalls } from "../../support/calls.ts";
import { imagesSent, png } from "../../support/pictures.ts";
import { scratch } from "../../support/scratch.ts";

const code = (source, outputs = []) => ({
  cell_type: "code",
  execution_count: null,
  metadata: {},
  outputs,
  source,
});
const markdown = (source) => ({ cell_type: "markdown", metadata: {}, source });

/** As Jupyter writes one, with two values that a round trip through JSON.parse would change. */
function notebook(cells, { minor = 4, indent = 1 } = {}) {
  const metadata = { language_info: { name: "python" }, scale: "FLOAT", author: "ESCAPED" };
  const json = JSON.stringify({ cells, metadata, nbformat: 4, nbformat_minor: minor }, null, indent);
  return `${json.replace('"FLOAT"', "1.0").replace("ESCAPED", "Ren\\u00e9")}\n`;
}

const read = (range) => ["Read", { file_path: "n.ipynb", ...range }];
const edit = (input, file_path = "n.ipynb") => ["Edit", { file_path, ...input }];

test("Read shows cells with short outputs, and one cell alone with its picture", async () => {
  const picture = png(8, 8);
  const outputs = [
    { output_type: "stream", name: "stdout", text: ["10%\r100%\n", "row\n".repeat(5000)] },
    { output_type: "display_data", metadata: {}, data: { "image/png": picture.toString("base64") } },
    { output_type: "error", ename: "E", evalue: "v", traceback: ["\u001b[31mKeyError\u001b[0m: 'k'"] },
  ];
  const cells = [markdown("# Title"), code(['print("a")\n', "plot()"], outputs), code([])];
  const place = await scratch({ files: { "n.ipynb": notebook(cells), "bad.ipynb": "<<<<<<< HEAD\n{" } });
  const [whole, alone, bad] = await runCalls(place, [
    read(),
    read({ offset: 2, limit: 1 }),
    ["Read", { file_path: "bad.ipynb" }],
  ]);
  expect(whole).toMatch(
    /3 cells, in python.*\[Cell 1: markdown\]\n# Title.*\[Cell 2: code\]\nprint\("a"\)\nplot\(\)\n/s,
  );
  expect(whole).toMatch(/\]\n100%\nrow.*omitted.*image\/png.*\nKeyError: 'k'/s);
  expect(whole.length).toBeLessThan(2500);
  expect(alone).toContain("Cells 2 to 2 of 3");
  expect(place.model.requests.slice(1, 3).map(imagesSent)).toEqual([[], [picture]]);
  expect(bad).toMatch(/^1\t<<<<<<< HEAD.*not a valid notebook/s);
});

test("cells are changed, added and removed, and no other byte moves", async () => {
  const output = [{ output_type: "stream", name: "stdout", text: ["x = 1\n"] }];
  const before = [markdown("# Old"), code(["x = 1\n", 'print("a")'], output), code(["drop()"]), code([])];
  const after = [
    markdown(["first"]),
    markdown("# New"),
    code(["x = 2\n", 'print("é")\n', "y = 3"], output),
    code(["filled()"]),
    code(["a\n", "b"]),
  ];
  const forms = {
    "n.ipynb": (cells) => notebook(cells),
    "crlf.ipynb": (cells) => notebook(cells, { indent: 2 }).replaceAll("\n", "\r\n"),
    "flat.ipynb": (cells) => notebook(cells, { indent: 0 }),
  };
  const inputs = [
    {
      edits: [
        { old_string: 'x = 1\nprint("a")', new_string: 'x = 2\nprint("é")\ny = 3' },
        { old_string: "Old", new_string: "New" },
      ],
    },
    { cell: 3, cell_action: "delete", old_string: "drop()" },
    { cell: 3, old_string: "", new_string: "filled()" },
    { cell: 1, cell_action: "insert_markdown", new_string: "first" },
    { cell_action: "insert_code", new_string: "a\nb" },
  ];
  const entries = Object.entries(forms);
  const place = await scratch({
    files: Object.fromEntries(entries.map(([name, form]) => [name, form(before)])),
  });
  await runCalls(
    place,
    entries.flatMap(([name]) => inputs.map((input) => edit(input, name))),
  );
  expect(entries.map(([name]) => place.read(name))).toEqual(entries.map(([, form]) => form(after)));
});

test("from format 4.5 a new cell has an id of its own", async () => {
  const place = await scratch({ files: { "n.ipynb": notebook([], { minor: 5 }) } });
  const insert = edit({ cell_action: "insert_code", new_string: "x" });
  await runCalls(place, [insert, insert]);
  const ids = JSON.parse(place.read("n.ipynb")).cells.map(({ id }) => id);
  expect([...new Set(ids)]).toEqual([expect.stringMatching(/^\w{8}$/), expect.stringMatching(/^\w{8}$/)]);
});

test("what would lose or break a part of a notebook is refused", async () => {
  const text = notebook([code(["a()\n", "b()\n", "same"]), code(["same"])]);
  const place = await scratch({ files: { "n.ipynb": text } });
  const refusals = [
    [["Write", { file_path: "n.ipynb", content: notebook([]) }], "Use Edit on its cells"],
    [edit({ old_string: "same", new_string: "x" }), "cells 1, 2"],
    [edit({ old_string: '"nbformat": 4,', new_string: '"nbformat": 4' }), "no longer be a valid notebook"],
    [edit({ old_string: "a()\nb()", new_string: "# ... rest unchanged" }), "would be lost"],
    [edit({ cell: 2, cell_action: "delete", old_string: "a()" }), "its first line"],
    [edit({ cell: 9, cell_action: "insert_code", new_string: "x" }), "only 2 cells"],
    [edit({ cell: 1, old_string: "", new_string: "x" }), "not found in cell 1"],
  ];
  const [, ...results] = await runCalls(place, [read(), ...refusals.map(([step]) => step)]);
  expect(results).toEqual(refusals.map(([, advice]) => expect.stringContaining(advice)));
  expect(place.read("n.ipynb")).toBe(text);
});
