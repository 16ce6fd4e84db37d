// A file of one JSON object a line, for its owner alone. Several processes may add to it at once.

import { appendFileSync } from "node:fs";
import { readText } from "../files.ts";
import { withBriefLock } from "../lock.ts";
import { writeWhole } from "../write-file.ts";
import { isObject, type JsonObject, parseJson } from "./json.ts";

const lineOf = (record: object) => `${JSON.stringify(record)}\n`;

/** A line that a kill cut short is left out. */
export function readJsonLines(path: string): JsonObject[] {
  return (readText(path) ?? "").split("\n").map(parseJson).filter(isObject);
}

const locked = (path: string, work: () => void) => withBriefLock(`${path}.lock`, work);

const write = (path: string, records: object[]) => writeWhole(path, records.map(lineOf).join(""), 0o600);

export function appendJsonLine(path: string, record: { version: number }): void {
  locked(path, () => appendFileSync(path, lineOf(record), { mode: 0o600 }));
}

export function writeJsonLines(path: string, records: { version: number }[]): void {
  locked(path, () => write(path, records));
}

/** Keeps only the last `count` lines, among them any that another process has just added. */
export function trimJsonLines(path: string, count: number): void {
  locked(path, () => write(path, readJsonLines(path).slice(-count)));
}
