// A file of one JSON object a line, for its owner alone. Several processes may add to it at once.

import { appendFileSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolder, readText } from "../files.ts";
import { writeWhole } from "../write-file.ts";
import { isObject, type JsonObject, parseJson } from "./json.ts";

const lineOf = (record: { version: number }) => `${JSON.stringify(record)}\n`;

/** A line that a kill cut short is left out. */
export function readJsonLines(path: string): JsonObject[] {
  return (readText(path) ?? "").split("\n").map(parseJson).filter(isObject);
}

export function appendJsonLine(path: string, record: { version: number }): void {
  makeFolder(dirname(path), 0o700);
  appendFileSync(path, lineOf(record), { mode: 0o600 });
}

export function writeJsonLines(path: string, records: { version: number }[]): void {
  writeWhole(path, records.map(lineOf).join(""), 0o600);
}
