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

const LANGUAGES = {
  ...{ bash, c, cpp, csharp, css, diff, dockerfile, go, ini, java, javascript },
  ...{ json, kotlin, php, python, ruby, rust, sql, swift, typescript, xml, yaml },
};
for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);
hljs.registerAliases(["shell", "console"], { languageName: "bash" });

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

/** Code in a language that is not known stays as it is. */
export function highlight(code: string, language: string): string {
  if (code.length > MAX_LENGTH || !hljs.getLanguage(language)) return code;
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  const open: (ChalkInstance | undefined)[] = [];
  return value.replace(/<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|[^<]+/g, (piece, scope?: string) => {
    if (scope) open.push(STYLES.find(([names]) => names.test(scope))?.[1]);
    if (piece === "</span>") open.pop();
    if (piece.startsWith("<")) return "";
    const text = piece.replace(/&[#\w]+;/g, (entity) => own(ENTITIES, entity) ?? entity);
    return open.at(-1)?.(text) ?? text;
  });
}
