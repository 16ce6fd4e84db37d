import type { ShellWord } from "./syntax.ts";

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
  ["env", { valued: "-u -C -S --unset --chdir", harmless: /^--$/ }],
  ["exec", { valued: "-a", harmless: /^--$/ }],
  ["nice", { valued: "-n", harmless: /^-/ }],
  ["stdbuf", { valued: "-i -o -e", harmless: /^-/ }],
  ["time", { valued: "-f -o", harmless: /^-[pv]$/ }],
  ["timeout", { valued: "-k -s --signal --kill-after", operands: 1, harmless: /^-/ }],
  ["xargs", { valued: "-a -d -E -I -L -n -P -s", harmless: /^-([0rt]+|[dILnPs].*|-null)$/ }],
  ["doas", { valued: "-u" }],
  ["flock", { valued: "-w -E", operands: 1 }],
  ["ionice", { valued: "-c -n" }],
  ["nohup", {}],
  ["setsid", {}],
  ["sudo", { valued: "-u -g -h -p -C -D -R -T -U --user --group" }],
  ["watch", { valued: "-n" }],
]);

const SHELLS = new Set(["sh", "bash", "zsh", "dash", "ksh"]);

export interface Unwrapped {
  words: ShellWord[];
  assignments: { name: string; text: string }[];
  /** The inner command has the effect that it would have alone. */
  transparent: boolean;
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
    if (wrapper.valued?.split(" ").includes(option)) words.shift();
  }
  words.splice(0, wrapper.operands ?? 0);
  const assignments = [];
  while (/^\w+=/.test(words[0]?.text ?? "")) {
    const text = words.shift()?.text ?? "";
    assignments.push({ name: text.slice(0, text.indexOf("=")), text });
  }
  if (words.length === 0) return undefined;
  transparent &&= args.slice(0, -words.length).every((word) => word.known);
  // xargs adds words that nobody has seen.
  return {
    words: name === "xargs" ? [...words, { text: "", known: false }] : words,
    assignments,
    transparent,
  };
}

/** The line that `sh -c` or `eval` would run. */
export function inlineScript(name: string, args: ShellWord[]): Unwrapped | undefined {
  if (name === "eval") return { words: args, assignments: [], transparent: args.every((word) => word.known) };
  const flag = SHELLS.has(name) ? args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word.text)) : -1;
  const script = args[flag + 1];
  if (flag < 0 || !script) return undefined;
  // Other shells have syntax that a Bash parser would misread, and other options load start-up files.
  const plain = flag === 0 && /^-[eux]*c$/.test(args[0]?.text ?? "") && (name === "sh" || name === "bash");
  return { words: [script], assignments: [], transparent: plain && script.known };
}

/** The commands of `find -exec … ;`, and the arguments that remain. */
export function splitFind(args: ShellWord[]): { own: ShellWord[]; commands: ShellWord[][] } {
  const own: ShellWord[] = [];
  const commands: ShellWord[][] = [];
  let inner: ShellWord[] | undefined;
  for (const word of args) {
    if (inner && (word.text === ";" || (word.text === "+" && inner.at(-1)?.text === "{}"))) {
      inner = undefined;
    } else if (inner) {
      inner.push({ text: word.text, known: word.known && !word.text.includes("{}") });
    } else if (/^-(exec|ok)(dir)?$/.test(word.text)) {
      inner = [];
      commands.push(inner);
    } else {
      own.push(word);
    }
  }
  return { own, commands };
}
