import { appendFileSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runCalls } from "../../support/calls.ts";
import { scratch } from "../../support/scratch.ts";

const read = (file_path, range) => ["Read", { file_path, ...range }];
const write = (file_path) => ["Write", { file_path, content: "new" }];

const HELVETICA = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>";
const JAPANESE = `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [
  << /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 >> ] >>`;

/** A PDF with a page for each list of lines. */
function pdf(pages, { font = HELVETICA, trailer = "" } = {}) {
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} >>`,
    font,
    ...pages.flatMap((lines, index) => {
      const stream = `BT /F 12 Tf 14 TL 50 700 Td ${lines.map((line) => `(${line}) Tj T*`).join(" ")} ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
        `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return `%PDF-1.4\n${body}trailer\n<< /Root 1 0 R ${trailer} >>\n%%EOF\n`;
}

describe("a PDF", () => {
  test("is read by page, whatever its name, and that does not let Write replace it", async () => {
    const text = pdf([["First line", "Second line"], [], ["The end"]]);
    const place = await scratch({ files: { paper: text } });
    const [whole, part, replaced] = await runCalls(place, [
      read("paper"),
      read("paper", { offset: 2, limit: 1 }),
      write("paper"),
    ]);
    expect(whole).toMatch(
      /3 pages.*\[Page 1\]\nFirst line\nSecond line\n\n\[Page 2\]\n.*scan.*\[Page 3\]\nThe end$/s,
    );
    expect(part).toMatch(/\.\n\n\[Page 2\]\n.*\n\n\[Pages 2 to 2 of 3\. For more, Read with offset 3\.\]$/);
    expect([replaced, place.read("paper")]).toEqual([expect.stringContaining("only the text"), text]);
  });

  test("that cannot be read says why", async () => {
    const key = `<${"ab".repeat(32)}>`;
    const trailer = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`;
    const files = {
      locked: pdf([["a"]], { trailer }),
      broken: "%PDF-1.7\nnothing else",
      empty: pdf([]),
      japanese: pdf([["ab"], ["cd"]], { font: JAPANESE }),
    };
    const place = await scratch({ files });
    expect(
      await runCalls(
        place,
        Object.keys(files).map((name) => read(name)),
      ),
    ).toEqual([
      expect.stringContaining("needs a password"),
      expect.stringContaining("damaged PDF"),
      "(the PDF has no pages)",
      expect.stringMatching(/Page 1\]\n\[Text is missing.*Page 2\]\n\[Text is missing/s),
    ]);
  });
});

describe("a large file", () => {
  const log = (count) =>
    Array.from({ length: count }, (_, index) => `entry ${index + 1} é${"-".repeat(80)}\n`).join("");

  test("is shown by its size and its ends, which is not enough for Write", async () => {
    const files = {
      log: log(20_000),
      "wide.log": Buffer.from(`\ufeff${log(20_000)}`, "utf16le"),
      flat: `a${"é".repeat(5e6)}z`,
    };
    const place = await scratch({ files });
    const [ends, wide, flat, replaced] = await runCalls(place, [
      read("log"),
      read("wide.log"),
      read("flat"),
      write("log"),
    ]);
    expect(ends).toMatch(
      /^\[This file has 1\.8 MiB in 20000 lines.*\n1\tentry 1 é.*\n19881\tentry 19881 é.*\n20000\tentry 20000 é-+$/s,
    );
    expect(wide).toMatch(/\n1\tentry 1 é.*\nentry 20000 é-+$/s);
    expect(flat).toMatch(/\n1\taéé.*omitted …\]\né+z$/s);
    expect(Math.max(ends.length, flat.length)).toBeLessThan(20_000);
    expect(replaced).toContain("Read it with offset 31");
  });

  test("too large to edit is still read from any line, and one of gigabytes by its ends", async () => {
    const place = await scratch({ files: { log: log(400_000), vast: log(1000) } });
    truncateSync(place.path("vast"), 3 * 2 ** 30);
    appendFileSync(place.path("vast"), `\n${log(1000)}last words\n`);
    const steps = [read("log", { offset: 399_999 }), read("log", { offset: 500_000 }), read("vast")];
    const [deep, beyond, vast] = await runCalls(place, steps);
    expect(deep).toMatch(/^399999\tentry 399999 é-+\n400000\tentry 400000 é-+$/);
    expect(beyond).toBe("(the file has only 400000 lines)");
    expect(vast).toMatch(/^\[This file has 3072\.1 MiB,.*\n1\tentry 1 .*\nlast words$/s);
  });
});
