import { dirname, join, relative } from "node:path";
import { globMatcher } from "../globs.ts";
import { type Repository, textAt } from "./repository.ts";

type Value = string | boolean | undefined;

interface Rule {
  fits(path: string): boolean;
  settings: [name: string, value: Value][];
}

function settingsOf(word: string): Rule["settings"] {
  if (word === "binary")
    return [
      ["text", false],
      ["diff", false],
    ];
  const [, sign, name = "", value] = /^([-!]?)([^=]*)(?:=(.*))?$/.exec(word) ?? [];
  return [[name, sign === "!" ? undefined : (value ?? !sign)]];
}

function parseRules(text: string, folder: string): Rule[] {
  return text.split("\n").flatMap((line) => {
    const [pattern, ...words] = line.trim().split(/\s+/);
    if (!pattern || /^[#!]|^\[attr\]/.test(pattern)) return [];
    const fits = globMatcher(pattern.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`);
    return [
      {
        fits: (path: string) => fits(relative(`/${folder}`, `/${path}`)),
        settings: words.flatMap(settingsOf),
      },
    ];
  });
}

/** What the checkout's `.gitattributes` files say of its paths. */
export class Attributes {
  readonly #rules = new Map<string, Promise<Rule[]>>();

  constructor(readonly repository: Repository) {}

  async of(path: string): Promise<Map<string, Value>> {
    const { top, common } = this.repository.folders;
    const sources: [file: string, folder: string][] = [[join(common, "info/attributes"), "."]];
    for (let below = path; below !== "."; below = dirname(below))
      sources.unshift([join(top, dirname(below), ".gitattributes"), dirname(below)]);
    const rules = await Promise.all(sources.map((source) => this.#read(...source)));
    return new Map(rules.flat().flatMap(({ fits, settings }) => (fits(path) ? settings : [])));
  }

  #read(file: string, folder: string): Promise<Rule[]> {
    const rules =
      this.#rules.get(file) ??
      textAt(this.repository.call.files, file).then((text = "") => parseRules(text, folder));
    this.#rules.set(file, rules);
    return rules;
  }
}
