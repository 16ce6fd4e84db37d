// How a commit is printed.

import { join } from "node:path";
import { GitError, type GitOptions, notImplemented } from "./call.ts";
import { formatDate } from "./dates.ts";
import { type LoggedCommit, type Repository, textAt } from "./repository.ts";

export const PRETTY_OPTIONS = "oneline pretty|format= date= abbrev-commit decorate=? no-decorate";

const PRESETS = ["oneline", "short", "medium", "full", "fuller"];
const DATE_STYLES = new Map(
  Object.entries({ D: "rfc", r: "relative", t: "unix", i: "iso", I: "iso-strict", s: "short" }),
);

/** Those that this prints, and then the start of any other. */
const PLACEHOLDER = /(%(?:[ac][a-zA-Z]|x[\da-fA-F]{2}|C(?:\([a-z ]+\)|red|green|blue|reset)|[a-zA-Z%<>(+-]))/;

type Person = LoggedCommit["author"];

/** Gives a person's name and address as `.mailmap` has them. */
export async function readMailmap({ call, folders }: Repository): Promise<(person: Person) => Person> {
  const text = (await textAt(call.files, join(folders.top, ".mailmap"))) ?? "";
  const entries = new Map<string, Partial<Person>>();
  for (const [, name, email = "", oldName = "", oldEmail] of text.matchAll(
    /^ *([^#<\n]*?) *<([^>\n]*)>(?: *([^#<\n]*?) *<([^>\n]*)>)?/gm,
  )) {
    const key = `${oldName}<${oldEmail ?? email}`.toLowerCase();
    entries.set(key, { ...entries.get(key), ...(name && { name }), ...(oldEmail && { email }) });
  }
  return (person) => ({
    ...person,
    ...(entries.get(`${person.name}<${person.email}`.toLowerCase()) ??
      entries.get(`<${person.email}`.toLowerCase())),
  });
}

function partsOf(message: string) {
  const [, first = "", body = ""] = /^\n*(.*?)(?:\n\s*\n(.*))?$/s.exec(message) ?? [];
  return { first, subject: first.trimEnd().replace(/[ \t\r]*\n/g, " "), body };
}

function indented(text: string): string {
  const expand = (line: string) =>
    line.split("\t").reduce((done, next) => done + " ".repeat(8 - (done.length % 8)) + next);
  const lines = text.replace(/^\n+/, "").trimEnd().split("\n");
  return text.trim() && `\n${lines.map((line) => `    ${expand(line.trimEnd())}\n`).join("")}`;
}

export class CommitPrinter {
  /** A preset's name, or undefined for a format of the caller's own. */
  readonly preset: string | undefined;
  readonly template: string;
  /** Whether a line break comes between two commits, and not after each. */
  readonly separates: boolean;
  #labels?: Promise<Map<string, string[]>>;
  #mailmap?: ReturnType<typeof readMailmap>;

  constructor(
    readonly repository: Repository,
    readonly options: GitOptions,
  ) {
    options.choice("decorate", "", "short");
    const typed =
      options.last("oneline", "pretty") === "oneline" ? "oneline" : (options.get("pretty") ?? "medium");
    this.preset = PRESETS.find((name) => name === typed);
    if (!this.preset && !/^t?format:|%|^$/.test(typed))
      throw new GitError(`invalid or unimplemented --pretty format: ${typed}`);
    this.template = typed.replace(/^t?format:/, "");
    this.separates = this.preset ? this.preset !== "oneline" : typed.startsWith("format:");
  }

  async format(commit: LoggedCommit): Promise<string> {
    if (this.preset) return this.#inPreset(commit);
    const parts = this.template
      .split(PLACEHOLDER)
      .map((part, index) => (index % 2 ? this.#expand(part.slice(1), commit) : part));
    return (await Promise.all(parts)).join("") + (this.separates || !this.template ? "" : "\n");
  }

  async mapped(person: Person): Promise<Person> {
    this.#mailmap ??= readMailmap(this.repository);
    return (await this.#mailmap)(person);
  }

  async #inPreset(commit: LoggedCommit): Promise<string> {
    const { options, preset } = this;
    const id = await this.#expand(options.has("oneline", "abbrev-commit") ? "h" : "H", commit);
    const title =
      id + (options.last("decorate", "no-decorate") === "decorate" ? await this.#expand("d", commit) : "");
    const { first, subject } = partsOf(commit.message);
    if (preset === "oneline") return `${title} ${subject}\n`;
    const [author, committer] = [await this.mapped(commit.author), await this.mapped(commit.committer)];
    const who = ({ name, email }: Person) => `${name} <${email}>`;
    const when = (person: Person) => formatDate(person, options.get("date"));
    const lines = [`commit ${title}`];
    if (commit.parents.length > 1) lines.push(`Merge: ${await this.#expand("p", commit)}`);
    if (preset === "fuller")
      lines.push(
        `Author:     ${who(author)}`,
        `AuthorDate: ${when(author)}`,
        `Commit:     ${who(committer)}`,
        `CommitDate: ${when(committer)}`,
      );
    else lines.push(`Author: ${who(author)}`);
    if (preset === "medium") lines.push(`Date:   ${when(author)}`);
    if (preset === "full") lines.push(`Commit: ${who(committer)}`);
    return `${lines.join("\n")}\n${indented(preset === "short" ? first : commit.message)}`;
  }

  async #expand(code: string, commit: LoggedCommit): Promise<string> {
    const short = async (...ids: string[]) =>
      (await Promise.all(ids.map((id) => this.repository.shortId(id)))).join(" ");
    if (/^[ac]./.test(code))
      return this.#aboutPerson(code, code.startsWith("a") ? commit.author : commit.committer);
    if (/^x[0-7]/.test(code)) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    // The output is no terminal, so it has no colour.
    if (/^C./.test(code)) return "";
    const fields: Record<string, () => string | Promise<string>> = {
      H: () => commit.id,
      h: () => short(commit.id),
      T: () => commit.tree,
      t: () => short(commit.tree),
      P: () => commit.parents.join(" "),
      p: () => short(...commit.parents),
      s: () => partsOf(commit.message).subject,
      b: () => partsOf(commit.message).body,
      B: () => commit.message,
      D: () => this.#labelsOf(commit),
      d: async () => (await this.#labelsOf(commit)).replace(/.+/, " ($&)"),
      n: () => "\n",
      "%": () => "%",
    };
    const field = fields[code];
    if (!field) throw notImplemented(`the placeholder '%${code}'`);
    return field();
  }

  async #aboutPerson(code: string, person: Person): Promise<string> {
    const letter = code.charAt(1);
    const { name, email } = /[NE]/.test(letter) ? await this.mapped(person) : person;
    if (/[ne]/i.test(letter)) return /n/i.test(letter) ? name : email;
    if (letter !== "d" && !DATE_STYLES.has(letter)) throw notImplemented(`the placeholder '%${code}'`);
    return formatDate(person, DATE_STYLES.get(letter) ?? this.options.get("date"));
  }

  async #labelsOf({ id }: LoggedCommit): Promise<string> {
    this.#labels ??= this.#readLabels();
    return (await this.#labels).get(id)?.join(", ") ?? "";
  }

  async #readLabels(): Promise<Map<string, string[]>> {
    const { repository } = this;
    const labels = new Map<string, string[]>();
    const add = (id = "", label: string) => labels.set(id, [label, ...(labels.get(id) ?? [])]);
    const branch = await repository.branch();
    for (const id of repository.shallow) add(id, "grafted");
    for (const { name, id } of await commitRefs(repository))
      if (/^refs\/(heads|remotes|tags|stash)/.test(name) && name !== `refs/heads/${branch}`)
        add(id, name.replace(/^refs\/(heads|remotes)\//, "").replace(/^refs\/tags\//, "tag: "));
    add(await repository.find("HEAD"), branch ? `HEAD -> ${branch}` : "HEAD");
    return labels;
  }
}

/** Each ref that leads to a commit, by name. */
export async function commitRefs(repository: Repository): Promise<{ name: string; id: string }[]> {
  const refs = (await repository.store.refStore.listRefs("refs")).sort((a, b) => (a.name < b.name ? -1 : 1));
  const found = [];
  for (const { name, hash } of refs) {
    const id = await repository.find(`${hash}^{commit}`);
    if (id) found.push({ name, id });
  }
  return found;
}
