// Gives text that a model wrote with the wrong indentation the indentation of the file that it goes into.

/** A line's indentation as the model gave it, and as the file has it. */
export interface IndentPair {
  given: string;
  real: string;
}

/** What one level of indentation is in the model's text, and in the file. */
type Units = IndentPair;

const USUAL_UNIT = "    ";

export const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? "";

export const isBlank = (line: string): boolean => indentOf(line) === line;

/** A tab, or the commonest step from one line to the next. A step of one only aligns a comment. */
function unitOf(lines: string[]): string | undefined {
  const indents = lines.filter((line) => !isBlank(line)).map(indentOf);
  const indented = indents.filter((indent) => indent !== "" && indent !== " ");
  if (2 * indented.filter((indent) => indent.startsWith("\t")).length > indented.length) return "\t";
  const counts = new Map<number, number>();
  for (const [index, { length }] of indents.entries()) {
    const step = Math.abs(length - (indents[index - 1]?.length ?? length));
    if (step > 1) counts.set(step, (counts.get(step) ?? 0) + 1);
  }
  const [commonest] = [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || a - b);
  return commonest ? " ".repeat(commonest[0]) : indented[0];
}

/** Levels are converted between tabs and spaces, or where the matched lines show another width. Else lines only shift. */
function unitsFor(pairs: IndentPair[], givenLines: string[], fileLines: string[]): Units {
  const real = unitOf(fileLines) ?? USUAL_UNIT;
  const given = unitOf(givenLines) ?? real;
  if (given[0] !== real[0]) return { given, real };
  const offsets = new Set(
    pairs.map((pair) => pair.real.length * given.length - pair.given.length * real.length),
  );
  const isScaled = offsets.size === 1 && (pairs.length > 1 || offsets.has(0));
  return isScaled ? { given, real } : { given: real, real };
}

/** Undefined if the line would start left of the margin, or is between two levels that have to be converted. */
function derived(indent: string, base: IndentPair, units: Units): string | undefined {
  const distance = indent.length - base.given.length;
  const levels = Math.floor(distance / units.given.length);
  const alignment = " ".repeat(distance - levels * units.given.length);
  if (units.given !== units.real && alignment.length > 1) return undefined;
  if (levels >= 0) return base.real + units.real.repeat(levels) + alignment;
  const length = base.real.length + levels * units.real.length;
  return length < 0 ? undefined : base.real.slice(0, length) + alignment;
}

/** One pair for each given indentation, shallowest first. Undefined if the model and the file nest the lines differently. */
function distinctPairs(pairs: IndentPair[]): IndentPair[] | undefined {
  const reals = new Map(pairs.map(({ given, real }) => [given, real]));
  if (pairs.some(({ given, real }) => reals.get(given) !== real)) return undefined;
  const distinct = [...reals].map(([given, real]) => ({ given, real }));
  distinct.sort((a, b) => a.given.length - b.given.length);
  const isInOrder = distinct.every(
    ({ real }, index) => real.length >= (distinct[index - 1]?.real.length ?? 0),
  );
  return isInOrder ? distinct : undefined;
}

/** Gives a line the file's indentation, or undefined where there is no telling what that is. */
export function reindenter(
  pairs: IndentPair[],
  givenLines: string[],
  fileLines: string[],
): (line: string) => string | undefined {
  if (pairs.every(({ given, real }) => given === real)) return (line) => line;
  const known = distinctPairs(pairs);
  if (!known) return () => undefined;
  const units = unitsFor(known, givenLines, fileLines);
  return (line) => {
    if (isBlank(line)) return "";
    const indent = indentOf(line);
    const shallower = known.findLast(({ given }) => given.length <= indent.length);
    const deeper = known.find(({ given }) => given.length >= indent.length);
    // A depth between two known ones must come out the same from both.
    const [real, ...others] = new Set(
      [shallower, deeper].flatMap((base) => (base ? [derived(indent, base, units)] : [])),
    );
    return real === undefined || others.length > 0 ? undefined : real + line.slice(indent.length);
  };
}
