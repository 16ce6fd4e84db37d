import type { Assignment, SimpleCommand } from "./syntax.ts";
import { asTemplate, type ShellWord } from "./words.ts";

interface Wrapper {
  /** Options that take the next word as their value. */
  valued?: string;
  /** Operands before the command, such as the duration of `timeout`. */
  operands?: number;
  /** Options that leave the inner command's effect as it is. Absent when the wrapper itself changes it. */
  harmless?: RegExp;
}

const WRAPPERS = new Map<string, Wrapper>([
  ["builtin", { harmless: /^--$/ }],
  ["command", { harmless: /^-[-p]$/ }],
  ["env", { valued: "-u -C --unset --chdir", harmless: /^--$/ }],
  ["exec", { valued: "-a", harmless: /^--$/ }],
  ["nice", { valued: "-n", harmless: /^-/ }],
  ["stdbuf", { valued: "-i -o -e", harmless: /^-/ }],
  ["time", { valued: "-f -o", harmless: /^-[pv]$/ }],
  ["timeout", { valued: "-k -s --signal --kill-after", operands: 1, harmless: /^-/ }],
  [
    "xargs",
    {
      valued: "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter",
      harmless: /^-([0rt]+|[0rt]*[dILnPs].*|-null|-no-run-if-empty)$/,
    },
  ],
  ["busybox", {}],
  ["caffeinate", { valued: "-t -w" }],
  ["chroot", { operands: 1 }],
  ["doas", { valued: "-u" }],
  ["flock", { valued: "-w -E", operands: 1 }],
  ["ionice", { valued: "-c -n" }],
  ["nohup", {}],
  ["setsid", {}],
  ["strace", { valued: "-e -o -p -s" }],
  ["taskset", { operands: 1 }],
  ["unbuffer", {}],
  ["sudo", { valued: "-u -g -h -p -C -D -R -T -U --user --group --chdir" }],
]);

const SHELLS = new Set(["sh", "bash", "zsh", "dash", "ksh"]);

export interface Unwrapped {
  words: ShellWord[];
  assignments: Assignment[];
  /** The inner command has the effect that it would have alone. */
  transparent: boolean;
  /** Where the wrapper moves to first. */
  folder?: ShellWord;
}

/** In `-Eu root` the value is the last letter's, unless an earlier letter has taken the rest as its own. */
function takesNextWord(option: string, { valued = "" }: Wrapper): boolean {
  const names = valued.split(" ");
  if (option.startsWith("--")) return names.includes(option);
  return [...option.slice(1)].findIndex((letter) => names.includes(`-${letter}`)) === option.length - 2;
}

/** xargs adds words that nobody has seen: at the end, or wherever the mark after `-I` stands. */
function withUnseenWords(words: ShellWord[], options: ShellWord[]): ShellWord[] {
  const unseen = { known: false, loose: true, splits: true };
  const marks = options.flatMap(({ text }, index) => {
    const attached = /^-[0rt]*I(.*)$/s.exec(text)?.[1];
    return attached === undefined ? [] : [attached || (options[index + 1]?.text ?? "")];
  });
  const filled = words.map((word) => {
    const mark = marks.find((each) => word.text.includes(each));
    return mark === undefined ? word : { ...asTemplate(word, mark), ...unseen };
  });
  return [...filled, { text: "", ...unseen }];
}

function folderAmong(name: string, own: ShellWord[]): ShellWord | undefined {
  if (name !== "env" && name !== "sudo") return undefined;
  const option = name === "env" ? /^(-C|--chdir=?)/ : /^(-D|--chdir=?)/;
  const index = own.findIndex(({ text }) => option.test(text));
  const word = own[index];
  const attached = word?.text.replace(option, "");
  return word && (attached ? { ...word, text: attached } : own[index + 1]);
}

/** The command that a wrapper such as `sudo` or `xargs` would run. Undefined if `name` runs none. */
export function unwrap(name: string, args: ShellWord[]): Unwrapped | undefined {
  const wrapper = WRAPPERS.get(name);
  if (!wrapper || (name === "command" && /^-[vV]$/.test(args[0]?.text ?? ""))) return undefined;
  const words = [...args];
  let transparent = wrapper.harmless !== undefined;
  while (words[0]?.text.startsWith("-")) {
    const option = words.shift()?.text ?? "";
    transparent &&= wrapper.harmless?.test(option) ?? false;
    if (option === "--") break;
    if (option !== "-" && takesNextWord(option, wrapper)) words.shift();
  }
  words.splice(0, wrapper.operands ?? 0);
  const assignments = [];
  while ((name === "env" || name === "sudo") && /^\w+=/.test(words[0]?.text ?? "")) {
    const text = words.shift()?.text ?? "";
    assignments.push({ name: text.slice(0, text.indexOf("=")), text, values: [] });
  }
  if (words.length === 0) return undefined;
  const own = args.slice(0, -words.length);
  transparent &&= own.every((word) => word.known && !word.glob);
  return {
    words: name === "xargs" ? withUnseenWords(words, own) : words,
    assignments,
    transparent,
    folder: folderAmong(name, own),
  };
}

/** The option after which these take a whole line. */
const LINE_OPTIONS = new Map([
  ["env", /^(-S|--split-string)$/],
  ["flock", /^(-c|--command)$/],
  ["npx", /^(-c|--call)$/],
  ["script", /^(-\w*c|--command)$/],
  ["su", /^(-\w*c|--command)$/],
]);

/** What `sh` may read otherwise than Bash does: to dash, `[[ a > b ]]` writes a file. */
const BASH_ONLY = /\$'|\[\[|\(\(|&>|eval/;

const unvouched = (words: ShellWord[]): Unwrapped => ({ words, assignments: [], transparent: false });

/** The lines that a shell would read from a here-document, or from an `echo` before it. */
function scriptOnInput({ documents, sources }: SimpleCommand): Unwrapped | undefined {
  const echoed = sources.flatMap(({ words: [name, ...args], documents }) =>
    name?.text === "echo" ? [args.map(({ text }) => text).join(" ")] : documents,
  );
  const text = [...documents, ...echoed].join("\n");
  return text ? unvouched([{ text, known: false }]) : undefined;
}

function shellScript(name: string, args: ShellWord[], command: SimpleCommand): Unwrapped | undefined {
  const flag = args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word.text));
  const script = args.slice(flag + 1).find((word) => !word.text.startsWith("-"));
  if (!script) return scriptOnInput(command);
  if (flag < 0) return undefined;
  // Other shells have syntax that a Bash parser would misread, and other options load start-up files.
  const isBash = name === "bash" || (name === "sh" && !BASH_ONLY.test(script.text));
  const plain = isBash && script === args[1] && /^-[eux]*c$/.test(args[0]?.text ?? "");
  return { words: [script], assignments: [], transparent: plain && script.known && !script.glob };
}

/** The line that `sh -c`, `eval` or the like would run. */
export function inlineScript(name: string, command: SimpleCommand): Unwrapped | undefined {
  const args = command.words.slice(1);
  if (SHELLS.has(name)) return shellScript(name, args, command);
  if (name === "eval")
    return { words: args, assignments: [], transparent: args.every((word) => word.known && !word.glob) };
  if (name === "trap") return unvouched(args.slice(0, 1));
  if (name === "watch") return unvouched(args.slice(args.findIndex(({ text }) => !/^[-\d]/.test(text))));
  const option = args.findIndex(({ text }) => LINE_OPTIONS.get(name)?.test(text));
  return option < 0 ? undefined : unvouched(args.slice(option + 1));
}

/** What `belay audit … -- COMMAND` runs, as far as the line shows: the command, and it with each verb named. */
export function auditedCommands(words: ShellWord[]): ShellWord[][] {
  const dashes = words.findIndex(({ text }) => text === "--");
  const own = words.slice(0, Math.max(dashes, 0));
  const belay = own.findIndex(({ text }) => /(^|\/)belay(@[\w.-]+)?$/.test(text));
  if (belay < 0 || !own.slice(belay).some(({ text, known }) => text === "audit" || !known)) return [];
  const verbs = own.flatMap((word, index) => {
    const isValue = own[index - 1]?.text === "--read-only";
    const verb = isValue ? word.text : /^--read-only=(.*)/s.exec(word.text)?.[1];
    return verb
      ? [
          verb
            .trim()
            .split(/\s+/)
            .map((text) => ({ ...word, text })),
        ]
      : [];
  });
  return [[], ...verbs].map((verb) => [...words.slice(dashes + 1), ...verb]);
}

/** The commands of `find -exec … ;`, and the arguments that remain. */
export function splitFind(args: ShellWord[]): { own: ShellWord[]; commands: ShellWord[][] } {
  const own: ShellWord[] = [];
  const commands: ShellWord[][] = [];
  let inner: ShellWord[] | undefined;
  for (const word of args) {
    if (inner && (word.text === ";" || (word.text === "+" && inner.at(-1)?.text === "{}"))) {
      // With `+`, the braces stand for any number of paths.
      if (word.text === "+") inner.push({ text: "", known: false });
      inner = undefined;
    } else if (inner) {
      inner.push(word.text.includes("{}") ? asTemplate(word, "{}") : word);
      // It could be the `;` that ends the command, and then the rest would be find's own.
      if (word.loose || word.glob) own.push(word);
    } else if (/^-(exec|ok)(dir)?$/.test(word.text)) {
      inner = [];
      commands.push(inner);
    } else {
      own.push(word);
    }
  }
  return { own, commands };
}
