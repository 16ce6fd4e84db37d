// What can be said of a file without a language server.

import type { Loader, TransformFailure } from "esbuild";
import { jsonFault } from "../core/formats/jsonc.ts";
import { yamlFault } from "../core/formats/yaml.ts";
import { importUnbundled } from "../core/unbundled.ts";
import type { Fault } from "./faults.ts";

/** Files whose readers allow comments and trailing commas. */
const JSON_WITH_COMMENTS =
  /\.(jsonc|code-workspace)$|\/\.(vscode|devcontainer|belay|zed)\/|\/([tj]sconfig[^/]*|\.?(eslintrc|babelrc|oxlintrc|devcontainer)|deno|turbo|nx|rush|typedoc|tslint|api-extractor|pyrightconfig|launch|appsettings[^/]*)\.json$/;

/** A template, or JavaScript with Flow's types, was never meant to parse. */
const ANOTHER_LANGUAGE = { data: /(?<!\$)\{\{|\{%|<%/, script: /^\W*@flow\b/m };

const LOADERS: [RegExp, Loader][] = [
  [/\.([cm]?js|jsx)$/, "jsx"],
  // A declaration file has rules of its own, which esbuild does not know.
  [/(?<!\.d)\.[cm]?ts$/, "ts"],
  [/\.tsx$/, "tsx"],
];

type Found = Pick<Fault, "line" | "message">;

/** Each gives the first error in a text. A file may be written for any of them. */
type Parser = (text: string) => Found | undefined | Promise<Found | undefined>;

async function scriptFault(text: string, loader: Loader): Promise<Found | undefined> {
  const { transform }: typeof import("esbuild") = await importUnbundled("esbuild");
  const tsconfigRaw = { compilerOptions: { experimentalDecorators: loader !== "jsx" } };
  try {
    await transform(text, { loader, tsconfigRaw, logLevel: "silent" });
    return undefined;
  } catch (error) {
    const [first] = (error as Partial<TransformFailure>).errors ?? [];
    return first?.location ? { line: first.location.line, message: first.text } : undefined;
  }
}

/** The strictest comes first. */
function parsersFor(path: string): Parser[] {
  const loader = LOADERS.find(([name]) => name.test(path))?.[1];
  if (loader) return [(text) => scriptFault(text, loader)];
  if (/\.ya?ml$/.test(path)) return [yamlFault];
  if (!/\.(jsonc?|code-workspace)$/.test(path)) return [];
  const lenient: Parser = (text) => jsonFault(text, true);
  return JSON_WITH_COMMENTS.test(path) ? [lenient] : [(text) => jsonFault(text, false), lenient];
}

export const hasKnownSyntax = (path: string): boolean => parsersFor(path).length > 0;

/** The first syntax error in a file that had none. A new file's `before` is empty. */
export async function brokenSyntax(path: string, before: string, after: string): Promise<Fault | undefined> {
  const isScript = LOADERS.some(([name]) => name.test(path));
  if (before === "" && ANOTHER_LANGUAGE[isScript ? "script" : "data"].test(after)) return undefined;
  for (const parse of parsersFor(path)) {
    const found = await parse(after);
    if (!found) return undefined;
    if (before === "" || !(await parse(before))) return { ...found, path };
  }
  return undefined;
}
