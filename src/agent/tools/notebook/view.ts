// Shows a notebook as its cells, with their outputs kept short.

import { stripVTControlCharacters } from "node:util";
import { boundText } from "../../../core/bounded-output.ts";
import { asObject, type JsonObject } from "../../../core/formats/json.ts";
import { plural } from "../../../core/text.ts";
import { imageTypeOf, MAX_IMAGE_BYTES, toImage } from "../../../models/images/image.ts";
import type { Image } from "../../../models/message.ts";
import type { ToolOutput } from "../../agent.ts";
import type { ReadRange } from "../views/page.ts";
import { joinedText, type Notebook, type NotebookCell } from "./format.ts";

/** For all of a cell's outputs, unless the cell is asked for alone. */
const MAX_OUTPUT_BYTES = 1200;
const MAX_IMAGES = 4;

const HOW_TO_EDIT =
  "[Edit matches old_string in the cells' source; cell narrows it to one. To add a cell, give cell_action insert_code or insert_markdown, its number as cell, and new_string. To remove one, give cell_action delete, cell, and its first line as old_string.]";

const dataOf = ({ data }: JsonObject) => asObject(data);

/** Without colours, and without what a progress bar drew over. */
const asSeen = (text: string) =>
  stripVTControlCharacters(text)
    .split(/\r*\n/)
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n")
    .trimEnd();

function outputText(output: JsonObject, isAlone: boolean): string {
  if (output.output_type === "stream") return asSeen(joinedText(output.text) ?? "");
  if (output.output_type === "error") {
    const trace = Array.isArray(output.traceback) ? output.traceback.join("\n") : "";
    return asSeen(trace || `${output.ename}: ${output.evalue}`);
  }
  const data = dataOf(output);
  const text = joinedText(data["text/markdown"] ?? data["text/plain"]);
  const kinds = Object.keys(data).filter((kind) => text === undefined || kind.startsWith("image/"));
  const hasPicture = kinds.some((kind) => /^image\/(png|jpeg|gif|webp)$/.test(kind));
  const advice = hasPicture && !isAlone ? ". Read the cell with limit 1 to see it" : "";
  return [asSeen(text ?? ""), kinds.length ? `[${kinds.join(", ")}${advice}]` : ""]
    .filter(Boolean)
    .join("\n");
}

function imagesOf({ outputs }: NotebookCell): Image[] {
  return outputs
    .flatMap((output) => Object.entries(dataOf(output)))
    .filter(([kind]) => kind.startsWith("image/"))
    .map(([, value]) => Buffer.from(joinedText(value) ?? "", "base64"))
    .filter((bytes) => imageTypeOf(bytes) && bytes.length <= MAX_IMAGE_BYTES)
    .map((bytes) => toImage("The output", bytes));
}

function cellText(cell: NotebookCell, number: number, isAlone: boolean, maxBytes: number): string {
  const outputs = cell.outputs.map((output) => outputText(output, isAlone)).join("\n");
  const shown = boundText(outputs, isAlone ? maxBytes / 4 : MAX_OUTPUT_BYTES);
  const whole = shown === outputs || isAlone ? "" : ", cut. Read the cell with limit 1 for more";
  const parts = [`[Cell ${number}: ${cell.type}]`, cell.source, outputs && `[Output${whole}]\n${shown}`];
  return boundText(parts.filter(Boolean).join("\n"), maxBytes);
}

/** A cell that is asked for alone comes with more of its output, and with its pictures. */
export function showNotebook({ cells, language }: Notebook, range: ReadRange, maxBytes: number): ToolOutput {
  const first = range.offset || 1;
  const wanted = cells.slice(first - 1, range.limit ? first - 1 + range.limit : undefined);
  const isAlone = range.limit === 1;
  const shown: string[] = [];
  let room = maxBytes;
  for (const cell of wanted) {
    const text = cellText(cell, first + shown.length, isAlone, maxBytes);
    room -= Buffer.byteLength(text) + 2;
    if (room < 0 && shown.length > 0) break;
    shown.push(text);
  }
  const last = first + shown.length - 1;
  const pictures = isAlone ? wanted.flatMap(imagesOf) : [];
  const parts = [
    `A notebook of ${plural(cells.length, "cell")}${language ? `, in ${language}` : ""}.`,
    ...shown,
    pictures.length > MAX_IMAGES &&
      `[Only the first ${MAX_IMAGES} of its ${pictures.length} pictures are attached.]`,
    last < cells.length &&
      `[Cells ${first} to ${last} of ${cells.length}. For more, Read with offset ${last + 1}.]`,
    HOW_TO_EDIT,
  ];
  const text = parts.filter(Boolean).join("\n\n");
  return pictures.length ? { text, images: pictures.slice(0, MAX_IMAGES) } : { text };
}
