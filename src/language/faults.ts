// Asks a server what is wrong with the files that it has been shown, and tells new faults from old.

import {
  type Diagnostic,
  DiagnosticSeverity,
  type FullDocumentDiagnosticReport,
} from "vscode-languageserver-protocol";
import { uriOf } from "./connection.ts";
import type { ServerView } from "./server.ts";
import { linesOf, sourceText } from "./texts.ts";

/** typescript-language-server says nothing when a file stays clean, but passes a question on to the compiler. */
const ASK_TSSERVER = "typescript.tsserverRequest";

/** Of a server that cannot be asked: how long its silence on a file means no change, and how long a pause means the end. */
const SILENCE_MS = { afterOpening: 60_000, afterChange: 10_000 };
const PAUSE_MS = 200;

/** An error in a file. */
export interface Fault {
  path: string;
  /** From 1. */
  line: number;
  message: string;
  /** The server's name for this kind of error. */
  code?: string | number;
  /** The text of its line, by which it is known again after it has moved. */
  source?: string;
}

type Found = Omit<Fault, "path" | "source">;

interface CompilerDiagnostic {
  start: { line: number };
  text: string;
  code: number;
  category: string;
}

function errorsAmong(diagnostics: Diagnostic[] = []): Found[] {
  return diagnostics
    .filter(({ severity }) => (severity ?? DiagnosticSeverity.Error) === DiagnosticSeverity.Error)
    .map(({ range, message, code }) => ({
      line: range.start.line + 1,
      message: typeof message === "string" ? message : message.value,
      code,
    }));
}

async function askCompiler({ connection }: ServerView, path: string): Promise<Found[]> {
  const found: Found[] = [];
  for (const kind of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
    const params = { command: ASK_TSSERVER, arguments: [kind, { file: uriOf(path) }] };
    const answer = await connection.request<{ body?: CompilerDiagnostic[] }>(
      "workspace/executeCommand",
      params,
    );
    for (const { start, text, code, category } of answer?.body ?? [])
      if (category === "error") found.push({ line: start.line, message: text, code });
  }
  return found;
}

function hasPublished({ connection, documents }: ServerView): boolean {
  const now = performance.now();
  const isCurrent = [...documents].every(([path, { version, sentMs }]) => {
    const said = connection.published.get(path);
    if (said && (said.version ? said.version >= version : said.atMs > sentMs)) return true;
    return now - sentMs > (connection.published.size ? SILENCE_MS.afterChange : SILENCE_MS.afterOpening);
  });
  return isCurrent && [...connection.published.values()].every(({ atMs }) => now - atMs > PAUSE_MS);
}

async function errorsByFile(view: ServerView): Promise<Map<string, Found[]>> {
  const { connection, documents } = view;
  const { capabilities, published } = connection;
  const hasCompiler = capabilities.executeCommandProvider?.commands.includes(ASK_TSSERVER);
  // A server may announce only now that it can be asked.
  await connection.until(() => Boolean(hasCompiler || capabilities.diagnosticProvider) || hasPublished(view));
  if (!hasCompiler && !capabilities.diagnosticProvider)
    return new Map([...published].map(([path, { diagnostics }]) => [path, errorsAmong(diagnostics)]));

  const found = new Map<string, Found[]>();
  for (const path of documents.keys()) {
    const pull = async () =>
      errorsAmong((await view.ask<FullDocumentDiagnosticReport>("diagnostic", path))?.items);
    found.set(path, await (hasCompiler ? askCompiler(view, path) : pull()));
  }
  return found;
}

/** The errors in the files that the server has been shown, and in any others that it speaks of. */
export async function faultsIn(view: ServerView): Promise<Fault[]> {
  const faults: Fault[][] = [];
  for (const [path, errors] of await errorsByFile(view)) {
    if (errors.length === 0) continue;
    const text = view.documents.get(path)?.text ?? (await sourceText(path, view.workspace));
    if (text === undefined) continue;
    const lines = linesOf(text);
    const placed = errors.map((error) => ({ ...error, path, source: lines[error.line - 1]?.trim() }));
    faults.push(placed.sort((a, b) => a.line - b.line));
  }
  return faults.flat();
}

/** What makes two faults the same one, from the surest sign to the weakest. */
const LIKENESSES: ((fault: Fault) => unknown[])[] = [
  ({ message, source, line }) => [message, source, line],
  // It has moved.
  ({ message, source }) => [message, source],
  // Its message names a type or a line that has changed.
  ({ code, message, source }) => [code ?? message, source],
  // Its line has been edited.
  ({ message }) => [message],
];

/** The faults that are not among `known`. Each known one stands for only one. */
export function faultsBeyond(known: Fault[], faults: Fault[]): Fault[] {
  let [old, fresh] = [known, faults];
  for (const likeness of LIKENESSES) {
    const keyOf = (fault: Fault) => JSON.stringify([fault.path, ...likeness(fault)]);
    const unmatched = new Map<string, Fault[]>(old.map((fault) => [keyOf(fault), []]));
    for (const fault of old) unmatched.get(keyOf(fault))?.push(fault);
    fresh = fresh.filter((fault) => !unmatched.get(keyOf(fault))?.shift());
    old = [...unmatched.values()].flat();
  }
  return fresh;
}
