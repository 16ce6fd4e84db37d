/** What the program that reads a PDF is asked for: pages from 1, until their text has about `maxBytes`. */
export interface PdfRequest {
  first: number;
  last: number;
  maxBytes: number;
  /** The process that waits for the answer. */
  parent: number;
}

export interface PdfPage {
  text: string;
  /** Why some of its text, or all of it, is missing. */
  fault?: "damaged" | "font";
}

/** A line of that program's output. The count of pages comes first, or else why there is none. */
export type PdfReport = { pageCount: number } | { page: PdfPage } | { failure: "encrypted" | "damaged" };
