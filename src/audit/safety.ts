import { UsageError } from "../core/errors.ts";
import { didYouMean } from "../core/text.ts";
import {
  type AuditedCommand,
  type AuditedTree,
  allCommands,
  flagsOf,
  newCommand,
  resolveWords,
  verbOf,
} from "./tree.ts";

/** A verb of such a name waits or signs in, whatever its effect is declared to be. */
const ATTENDED_VERB =
  /^(serve|server|daemon|worker|acp|listen|watch|wait|follow|tail|attach|repl|shell|(log|sign)-?(in|out))$/;

const CONSENT_FLAGS = (
  "-y --yes --approve --auto-approve --assume-yes --confirm --confirm-production --no-confirm --noconfirm " +
  "--skip-confirmation --force --trust --accept --i-understand"
).split(" ");

/** The verbs that `--read-only` names, as words. A dot is the program itself. */
export function namedWords(readOnly: readonly string[]): string[][] {
  return readOnly.map((verb) => {
    const words = verb.trim().split(/\s+/);
    if (words[0] === "") throw new UsageError("--read-only needs a verb, or '.' for the program itself.");
    const consent = words.find((word) => CONSENT_FLAGS.includes(word));
    if (consent)
      throw new UsageError(`--read-only '${verb}': an audit never gives consent, so drop ${consent}.`);
    return words[0] === "." ? words.slice(1) : words;
  });
}

/** A verb with words after it, such as a real id, is a command of its own. Only that much has been vouched for. */
function namedCommand(words: string[], { root, source }: AuditedTree): AuditedCommand {
  const { command, rest } = resolveWords(root, words);
  if (source === "schema" && command.children.length > 0) {
    const verbs = allCommands(root)
      .filter(({ children }) => children.length === 0)
      .map(verbOf);
    const verb = words.join(" ") || ".";
    throw new UsageError(`--read-only: the program has no command '${verb}'.${didYouMean(verb, verbs)}`);
  }
  if (rest.length === 0) return command;
  const { effect, production, help } = command;
  return newCommand(command, rest, { effect, production, help });
}

/** Decides what may run, for the probes and for the agent alike. */
export class Safety {
  readonly named: AuditedCommand[];

  constructor(
    readonly tree: AuditedTree,
    named: string[][],
  ) {
    const commands = named.map((words) => namedCommand(words, tree));
    this.named = [...new Map(commands.map((command) => [verbOf(command), command])).values()];
  }

  /** Every command that does something itself, as opposed to only holding others. */
  get commands(): AuditedCommand[] {
    const leaves = allCommands(this.tree.root).filter(({ children }) => children.length === 0);
    return [...new Set([...leaves, ...this.named])];
  }

  /** Why the command is not run, or undefined if it may be. What the program declares about its effect counts for more than a person's word. */
  whySkipped(command: AuditedCommand): string | undefined {
    const { effect, production, audit, words } = command;
    if (effect === "write" || effect === "destructive") return `it is declared ${effect}`;
    if (production) return "it may touch production";
    if (this.named.includes(command)) return undefined;
    if (effect === undefined) {
      const isUnread = command.parent && command.help === undefined && !this.tree.honoursHelp;
      return `it is not known to be read-only${isUnread ? ", or to honour --help" : ""}`;
    }
    if (audit === false) return "it is declared unfit for an audit";
    const verb = words.at(-1) ?? this.tree.name.split(" ").at(-1) ?? "";
    return ATTENDED_VERB.test(verb) ? "its name says that it waits or signs in" : undefined;
  }
}

/** Whether a parser could take this word for consent: as it is, with a value, abbreviated or in a cluster. */
export function givesConsent(word: string, command: AuditedCommand): boolean {
  const [spelling = ""] = word.split("=");
  const flags = flagsOf(command);
  const synonyms = flags
    .filter(({ spellings }) => spellings.some((each) => CONSENT_FLAGS.includes(each)))
    .flatMap(({ spellings }) => spellings);
  const consent = [...CONSENT_FLAGS, ...synonyms];
  if (consent.includes(spelling)) return true;
  if (/^-[a-z]+$/i.test(spelling))
    return [...spelling.slice(1)].some((letter) => consent.includes(`-${letter}`));
  if (!/^--\w/.test(spelling)) return false;
  const isListed = flags.some(({ spellings }) => spellings.includes(spelling));
  return (
    /^--(confirm|approve|force|yes)-/.test(spelling) ||
    (!isListed && consent.some((each) => each.startsWith(spelling)))
  );
}
