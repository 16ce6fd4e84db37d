// Shows the text of a PDF, page by page.

import { boundText } from "../../../core/bounded-output.ts";
import { parseJson } from "../../../core/formats/json.ts";
import { MIB, overLimit } from "../../../core/limits.ts";
import { packageFile } from "../../../core/package.ts";
import { runProcess } from "../../../core/process/run.ts";
import { plural } from "../../../core/text.ts";
import type { ToolContext } from "../../agent.ts";
import type { ReadRange } from "./page.ts";
import type { PdfPage, PdfReport, PdfRequest } from "./pdf-protocol.ts";

const MAX_PDF_BYTES = 100 * MIB;
const MAX_HEADER_OFFSET = 1024;
const DEFAULT_PAGES = 20;
const TIMEOUT_MS = 20_000;

const FAILURES = {
  encrypted: "is encrypted, and needs a password. Ask the user for a copy without one.",
  damaged: "is a damaged PDF, and cannot be read.",
};

const PAGE_FAULTS = {
  damaged: "[This page is damaged, and cannot be read.]",
  font: "[Text is missing here: it is in a font whose encoding the PDF does not carry. pdftotext in Bash may read it.]",
};

const NO_TEXT = "[This page has no text. It is blank, or a picture such as a scan, which needs OCR.]";

/** Readers accept a little rubbish before the header, but a text about PDFs may quote one there too. */
export function isPdf(path: string, start: Buffer): boolean {
  const header = start.toString("latin1", 0, MAX_HEADER_OFFSET).search(/%PDF-\d/);
  return header === 0 || (header > 0 && /\.pdf$/i.test(path));
}

export function checkPdfSize(path: string, size: number): void {
  if (size > MAX_PDF_BYTES) throw new Error(`${path} ${overLimit(MAX_PDF_BYTES)} for a PDF.`);
}

/** In a process of its own, which may make no code from the file, and is stopped if it takes too long or too much. */
async function extract(input: Buffer, request: PdfRequest, { signal }: ToolContext) {
  const program = packageFile("dist", "runtimes", "read-pdf.cjs");
  const argv = [
    process.execPath,
    "--disallow-code-generation-from-strings",
    program,
    JSON.stringify(request),
  ];
  const chunks: Buffer[] = [];
  const { exitCode } = await runProcess(argv, {
    cwd: "/",
    env: {},
    signal,
    input,
    timeoutMs: TIMEOUT_MS,
    onStdout: (chunk) => chunks.push(chunk),
    onStderr() {},
  });
  const lines = Buffer.concat(chunks).toString().split("\n");
  return {
    reports: lines.flatMap((line) => (parseJson(line) as PdfReport | undefined) ?? []),
    isWhole: exitCode === 0,
  };
}

function pageText({ text, fault }: PdfPage, number: number): string {
  const body = fault ? [text, PAGE_FAULTS[fault]] : [text || NO_TEXT];
  return [`[Page ${number}]`, ...body].filter(Boolean).join("\n");
}

/** As many pages as fit, and at least one. */
function fitting(pages: string[], maxBytes: number): string[] {
  let room = maxBytes;
  const fits = pages.filter((page, index) => {
    room -= Buffer.byteLength(page) + 2;
    return room >= 0 || index === 0;
  });
  return fits.map((page) => boundText(page, maxBytes));
}

export async function showPdf(
  path: string,
  bytes: Buffer,
  range: ReadRange,
  context: ToolContext,
): Promise<string> {
  const first = range.offset || 1;
  const maxBytes = context.maxResultBytes;
  const request = { first, last: first - 1 + (range.limit || DEFAULT_PAGES), maxBytes, parent: process.pid };
  const { reports, isWhole } = await extract(bytes, request, context);
  const [opening] = reports;
  const tooMuch = "takes too much time or memory to read";
  if (opening && "failure" in opening) throw new Error(`${path} ${FAILURES[opening.failure]}`);
  if (!opening || !("pageCount" in opening)) throw new Error(`${path} is a PDF that ${tooMuch}.`);

  const { pageCount } = opening;
  if (pageCount === 0) return "(the PDF has no pages)";
  if (first > pageCount) return `(the PDF has only ${plural(pageCount, "page")})`;
  const pages = reports.flatMap((report) => ("page" in report ? [report.page] : []));
  const texts = pages.map((page, index) => pageText(page, first + index));
  if (!isWhole) texts.push(`[Page ${first + pages.length}]\n[This page ${tooMuch}.]`);
  const shown = fitting(texts, maxBytes);
  const last = first + shown.length - 1;
  const more = `[Pages ${first} to ${last} of ${pageCount}. For more, Read with offset ${last + 1}.]`;
  const heading = `The text of a PDF of ${plural(pageCount, "page")}, without its pictures.`;
  return [heading, ...shown, ...(last < pageCount ? [more] : [])].join("\n\n");
}
