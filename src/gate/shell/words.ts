/** Where a word was typed. */
export interface Spot {
  start: number;
  /** The word with its quotes. */
  source: string;
  /** The word that holds its script, as in `sh -c SCRIPT`. `start` then counts in that word's text. */
  within?: ShellWord;
}

export interface ShellWord {
  /** Without quotes. Expansions stay as they were typed. */
  text: string;
  /** False when only running the line would tell what it becomes. */
  known: boolean;
  /** It may turn out to be any option. */
  loose?: boolean;
  /** It may turn out to be any number of words. */
  splits?: boolean;
  /** It has a wildcard that is not quoted. */
  glob?: boolean;
  spot?: Spot;
  /** `find` or `xargs` puts a name wherever `mark` stands in it. With `isFixed`, nothing else in it is computed. */
  template?: { mark: string; isFixed: boolean };
}

/** The word, as one in which a name will take the mark's place. */
export const asTemplate = (word: ShellWord, mark: string): ShellWord => ({
  ...word,
  known: false,
  template: { mark, isFixed: word.known },
});

/** The two variables whose values the gate knows. A line that sets either is not understood anyway. */
export const KNOWN_FOLDER = /^\$(?:(HOME|PWD)|\{(HOME|PWD)\})(?=\/|$)/;

export const textsOf = (words: ShellWord[]): string[] => words.map((word) => word.text);
