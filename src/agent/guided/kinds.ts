// What kind of work a request asks for. Its plain words settle that where they can, since a small model that must
// label a request is wrong about half of the time.

import { checkNamedIn, identifiersIn, isSource } from "./project.ts";

/** Each with the words that the model would choose it by. */
export const KINDS = {
  fix: "fix a bug in the code",
  change: "add or change code",
  rename: "rename a function, class or variable",
  tests: "write new tests",
  shell: "create, move, delete or process files with shell commands",
  answer: "answer a question",
} as const;

export type RequestKind = keyof typeof KINDS;

const OPENING = String.raw`^\W*(?:(?:please|can you|could you|now|then)\W+)*`;
const starts = (words: string) => new RegExp(String.raw`${OPENING}(?:${words})\b`, "i");

const QUESTION = starts(
  "what|which|where|who|why|how|is|are|does|explain|describe|summari[sz]e|review|tell me|hi|hello|thanks?",
);
const ASKS_FOR_WORK =
  /[.?!,;] +(please |and |then )*(fix|make|add|change|write|save|put)\b|\band (fix|write|save|put)\b/i;
const FAULT = /\b(bugs?|fix|repair|fails?|failing|failures?|broken|crash(es)?|hangs?|wrong|incorrect)\b/i;
const NEW_CODE = /\b(add|implement|support|write|extend)\b/i;
const CODE_WORDS =
  /\b(functions?|methods?|class(es)?|variables?|constants?|parameters?|arguments?|options?|flags?|imports?|returns?)\b/i;
const FILE_WORK =
  /\b(delete|remove|move|copy|rename|concatenate|combine|merge|zip|compress|archive|unpack|extract|count|sort(ed)?|list|find|commit|executable|folders?|director(y|ies)|files?|lines?)\b|\.(txt|csv|tsv|log)\b/i;

/** The kinds that the request may be, likeliest first. `named` are the project's files that it names. */
export function possibleKinds(request: string, named: string[]): [RequestKind, ...RequestKind[]] {
  const withoutPaths = request.replace(/\S*[/*]\S*|\S+\.[a-z]\w*/gi, " ");
  const isAboutCode = CODE_WORDS.test(request) || identifiersIn(withoutPaths).length > 0;
  const isAboutTests = /\btests?\b/i.test(withoutPaths) || checkNamedIn(request) !== undefined;
  if (/\bhow many\b/i.test(request)) return ["shell"];
  if (QUESTION.test(request) && !ASKS_FOR_WORK.test(request)) return ["answer"];
  if (/\b(write|add|create) (a |some |more |new |unit )*tests?\b/i.test(request)) return ["tests"];
  if (/\brenam/i.test(request))
    return [
      isAboutCode || (!FILE_WORK.test(request.replace(/renam/gi, "")) && !/\.\w+ (to|as) /.test(request))
        ? "rename"
        : "shell",
    ];
  if (NEW_CODE.test(request) && (isAboutCode || isAboutTests) && !/\b(bug|fix)\b/i.test(request))
    return ["change"];
  if (FAULT.test(request) || (isAboutTests && !FILE_WORK.test(request))) return ["fix"];
  if (checkNamedIn(request)) return ["fix"];
  const movesFiles = starts("delete|move|copy|count").test(request) || /\bexecutable\b/.test(request);
  if (CODE_WORDS.test(request) || (named.some(isSource) && !movesFiles)) return ["change"];
  if (FILE_WORK.test(request)) return ["shell"];
  return isAboutCode ? ["change"] : ["change", "fix", "shell", "answer"];
}
