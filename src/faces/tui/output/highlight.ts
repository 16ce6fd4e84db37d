import { basename } from "node:path";
import chalk, { type ChalkInstance } from "chalk";
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { own } from "../../../core/formats/json.ts";
import type { Paint } from "./tints.ts";

const LANGUAGES = {
  bash,
  c,
  cpp,
  csharp,
  css,
  diff,
  dockerfile,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  php,
  python,
  ruby,
  rust,
  sql,
  swift,
  typescript,
  xml,
  yaml,
};

/** A part of a text, by its offsets. */
export interface Stretch {
  start: number;
  end: number;
}

/** Parts of some code to paint over their syntax's colours. They are in order, and apart. */
interface Marks {
  stretches: Stretch[];
  paint: Paint;
}

interface CodePiece {
  text: string;
  style?: Paint;
}

/** A block is highlighted again for each frame while it streams. */
const MAX_LENGTH = 30_000;

const STYLES: [RegExp, ChalkInstance][] = [
  [/^(keyword|selector-tag|meta|section)$/, chalk.magenta],
  [/^(string|regexp|addition)$/, chalk.green],
  [/^(number|literal|built_in|type|symbol|variable)$/, chalk.cyan],
  [/^(title|name|attr|attribute|selector-class)$/, chalk.blue],
  [/^(comment|quote|doctag)$/, chalk.dim],
  [/^deletion$/, chalk.red],
];

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** Defining the languages takes longer than drawing the first frame, so it waits for the first code. */
function knows(language: string): boolean {
  if (!hljs.getLanguage("bash")) {
    for (const [name, definition] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, definition);
    hljs.registerAliases(["shell", "console"], { languageName: "bash" });
    hljs.registerAliases(["vue", "svelte", "htm"], { languageName: "xml" });
    hljs.registerAliases(["scss", "less"], { languageName: "css" });
  }
  return hljs.getLanguage(language) !== undefined;
}

/** By the end of a file's name. Empty if it is not known. */
export function languageOf(path: string): string {
  const ending = basename(path).split(".").at(-1) ?? "";
  return knows(ending) ? ending : "";
}

function piecesOf(code: string, language: string): CodePiece[] {
  if (code.length > MAX_LENGTH || !knows(language)) return [{ text: code }];
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  const open: (ChalkInstance | undefined)[] = [];
  return [...value.matchAll(/<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|[^<]+/g)].flatMap(
    ([piece, scope]) => {
      if (scope) open.push(STYLES.find(([names]) => names.test(scope))?.[1]);
      if (piece === "</span>") open.pop();
      if (piece.startsWith("<")) return [];
      return {
        text: piece.replace(/&[#\w]+;/g, (entity) => own(ENTITIES, entity) ?? entity),
        style: open.at(-1),
      };
    },
  );
}

/** Paints a piece that starts at `offset` in its code. */
function painted({ text, style = String }: CodePiece, offset: number, marks?: Marks): string {
  let result = "";
  let done = 0;
  for (const { start, end } of marks?.stretches ?? []) {
    if (end <= offset || start >= offset + text.length) continue;
    const from = Math.max(0, start - offset);
    result += style(text.slice(done, from)) + style(marks?.paint(text.slice(from, end - offset)) ?? "");
    done = end - offset;
  }
  return result + style(text.slice(done));
}

/** Code in a language that is not known gets only its marks. */
export function highlight(code: string, language: string, marks?: Marks): string {
  let result = "";
  let offset = 0;
  for (const piece of piecesOf(code, language)) {
    result += painted(piece, offset, marks);
    offset += piece.text.length;
  }
  return result;
}
