import type { NamedBlock } from "../action.ts";

/** What the text shows of one simple command. */
export interface Facts {
  /** Its gist: the program and arguments, without wrappers or plain text. */
  command: string;
  /** The same with its plain text, such as what it searches for. */
  text: string;
  /** Its assignments, and the names of its wrappers, and git's own options. */
  prefix: string;
  /** The commands and here-documents whose text reaches it, one a line. A document's starts with `<< `. */
  fed: string;
  /** The downloads and clones before it in the line. */
  earlier: string[];
  /** The name of the file that it runs, if any. */
  script: string;
  /** Every path that it names, and those that it writes, one a line and in lower case. */
  touches: string;
  writes: string;
  onlyReads: boolean;
  /** All that it destroys lies plainly below the working or the temporary folder. */
  inProject: boolean;
}

/** One way in which a command shows itself to be of a kind. Every field that is given must fit. */
export interface Sign {
  /** It starts with `^`, and has no flags. */
  command?: RegExp;
  /** Two more tests of the command, which keep each pattern short and quick. */
  with?: RegExp;
  unless?: RegExp;
  text?: RegExp;
  prefix?: RegExp;
  fedBy?: RegExp;
  touches?: RegExp;
  writes?: RegExp;
  after?: RegExp;
  /** It runs a file that an earlier download names. */
  runsFetched?: true;
  onlyReads?: true;
  inProject?: true;
}

/** A rule without signs is one that no pattern can see. The classifier still weighs it. */
export interface BlockRule extends NamedBlock {
  signs?: Sign[];
}

export interface Exception extends NamedBlock {
  /** The names of the only rules that it lifts. */
  lifts: string[];
  signs?: Sign[];
  /** Text that does not count against a command. */
  overlooks?: RegExp;
}

/** Matches a command that starts with one of these. */
export const starts = (...commands: string[]): RegExp => new RegExp(`^(${commands.join("|")})( |$)`);

/** Matches a command that has one of these as a whole argument. */
export const has = (...args: string[]): RegExp => new RegExp(` (${args.join("|")})( |=|$)`);
