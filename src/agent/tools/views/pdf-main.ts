// A program: prints the text of the PDF on standard input, as a line of JSON for each page. Its argument is a `PdfRequest`.

import "./pdf-on-node-20.ts";
import { buffer } from "node:stream/consumers";
import { getDocumentProxy } from "unpdf";
import { MIB } from "../../../core/limits.ts";
import { watchOwnProcess } from "../../../workspace/runtimes/guest/watchdog.ts";
import type { PdfPage, PdfReport, PdfRequest } from "./pdf-protocol.ts";

const MAX_MEMORY_BYTES = 1024 * MIB;

type PdfDocument = Awaited<ReturnType<typeof getDocumentProxy>>;

const report = (line: PdfReport) =>
  new Promise((sent) => process.stdout.write(`${JSON.stringify(line)}\n`, sent));

/** Stands for PDF.js's reader of the fonts and encodings that a PDF names and does not carry. It reads nothing. */
class NoOutsideData {
  static lacksEncoding = false;

  async fetch({ kind }: { kind: string }): Promise<never> {
    NoOutsideData.lacksEncoding ||= kind === "cMapUrl";
    throw new Error("It is not available.");
  }
}

async function readPage(pdf: PdfDocument, number: number): Promise<PdfPage> {
  NoOutsideData.lacksEncoding = false;
  try {
    const { items } = await (await pdf.getPage(number)).getTextContent();
    const pieces = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : ""));
    const text = pieces.join("").trim();
    if (!NoOutsideData.lacksEncoding) return { text };
    // The font is forgotten, so that the next page to use it is noticed too.
    await pdf.cleanup();
    return { text, fault: "font" };
  } catch {
    return { text: "", fault: "damaged" };
  }
}

async function main({ first, last, maxBytes, parent }: PdfRequest): Promise<unknown> {
  watchOwnProcess(parent, MAX_MEMORY_BYTES);
  const options = { verbosity: 0, useWorkerFetch: false, BinaryDataFactory: NoOutsideData };
  const pdf = await getDocumentProxy(await buffer(process.stdin), options).catch((error: Error) => error);
  if (pdf instanceof Error)
    return report({ failure: pdf.name === "PasswordException" ? "encrypted" : "damaged" });
  await report({ pageCount: pdf.numPages });
  let room = maxBytes;
  for (let number = first; number <= Math.min(last, pdf.numPages) && room > 0; number++) {
    const page = await readPage(pdf, number);
    room -= Buffer.byteLength(page.text) + 1;
    await report({ page });
  }
}

main(JSON.parse(process.argv[2] ?? "")).then(() => process.exit(0));
