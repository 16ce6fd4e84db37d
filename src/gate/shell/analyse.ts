import { basename } from "node:path";
import type { ShellPart } from "../action.ts";
import { isHarmlessAssignment } from "./effects.ts";
import { nameOf, spellingsOf, toPart, type Wrapping } from "./part.ts";
import { isRunner, tunesRunner } from "./runners.ts";
import { type LinePlace, ShellScope } from "./scope.ts";
import { feed, nothing, type SimpleCommand, simpleCommands, unparsed } from "./syntax.ts";
import { asTemplate, type ShellWord, textsOf } from "./words.ts";
import { auditedCommands, inlineScript, splitFind, unwrap } from "./wrappers.ts";

const MAX_NESTING = 16;

const movesShell = (name: string) => name === "cd" || name === "pushd";

function partsOf(command: SimpleCommand, outer: Wrapping, scope: ShellScope): ShellPart[] {
  const [first, ...args] = command.words;
  const name = nameOf(first?.text ?? "");
  const runsRunner = command.assignments.length > 0 && isRunner(name, textsOf(args));
  const plain =
    !command.opaque &&
    command.assignments.every((each) => isHarmlessAssignment(each) || (runsRunner && tunesRunner(each.text)));
  const wrapping: Wrapping = {
    ...outer,
    spellings: [...outer.spellings, ...spellingsOf(command)],
    prefix: [...outer.prefix, ...command.assignments.map(({ text }) => text)],
    transparent: outer.transparent && plain && first?.known !== false && !first?.glob,
    depth: outer.depth + 1,
  };
  if (!first) return [toPart(command, wrapping, scope, "read")];
  if (wrapping.depth > MAX_NESTING)
    return [toPart({ ...command, opaque: "unparsed" }, wrapping, scope, "unknown")];
  const within = (transparent: boolean) => ({
    ...wrapping,
    prefix: [...wrapping.prefix, basename(name)],
    transparent: wrapping.transparent && transparent && !name.includes("/"),
  });

  const script = inlineScript(basename(name), command);
  if (script) {
    const inside = within(script.transparent);
    const words = command.words.filter((word) => !script.words.includes(word));
    const own = toPart(
      { ...command, words },
      { ...wrapping, transparent: inside.transparent },
      scope,
      "read",
    );
    return [own, ...lineParts(script.words, inside, scope, command.sources)];
  }
  const inner = unwrap(basename(name), args);
  if (inner) {
    const { words, assignments, transparent, folder } = inner;
    if (folder) scope.enter(folder, false);
    return partsOf({ ...command, words, assignments }, within(transparent), scope);
  }
  if (basename(name) === "find") {
    const { own, commands } = splitFind(args);
    const inside = { ...within(true), spellings: [] };
    return [
      toPart({ ...command, words: [first, ...own] }, wrapping, scope),
      ...commands.flatMap((words) => partsOf({ ...nothing(), words }, inside, scope)),
    ];
  }
  const part = toPart(command, wrapping, scope);
  const target = args.findLast((word) => !/^-[-LPe@n]+$/.test(word.text));
  if (movesShell(name)) scope.enter(target, command.holdsUntil !== undefined);
  const audited = auditedCommands(command.words).flatMap((words) =>
    partsOf({ ...nothing(), words }, { ...within(false), spellings: [] }, scope),
  );
  return [part, ...audited];
}

/** Notes which word a script's commands were typed in. A script that is not one fixed word cannot be found again. */
function placeWithin(script: ShellWord[], commands: SimpleCommand[]): void {
  const isFixed = ({ known, template, glob }: ShellWord) => (known || template?.isFixed) && !glob;
  const [within] = script.length === 1 ? script.filter(isFixed) : [];
  for (const word of commands.flatMap(({ words }) => words)) word.spot &&= within && { ...word.spot, within };
}

/** In `xargs -I{} sh -c 'cat {}'`, the script's `{}` is some file's name. */
function passMarks(script: ShellWord[], commands: SimpleCommand[]): void {
  const words = commands.flatMap(({ words, inputs, outputs }) => [...words, ...inputs, ...outputs]);
  for (const mark of script.flatMap(({ template }) => template?.mark ?? []))
    for (const word of words) if (word.text.includes(mark)) Object.assign(word, asTemplate(word, mark));
}

/** `script` is the line, or the words that make one inside it. `piped` is what reaches it as a whole. */
function lineParts(
  script: string | ShellWord[],
  wrapping: Wrapping,
  scope: ShellScope,
  piped: SimpleCommand[] = [],
): ShellPart[] {
  const line = typeof script === "string" ? script : textsOf(script).join(" ");
  const found = scope.hasRoomFor(1) ? simpleCommands(line) : unparsed();
  if (typeof script !== "string") {
    placeWithin(script, found);
    passMarks(script, found);
  }
  const size = found.reduce((sum, { words }) => sum + words.length + 1, 0);
  const commands = feed(scope.hasRoomFor(size) ? found : unparsed(), piped);
  // Each time round a loop, a `cd` starts from somewhere new, and it moves the commands before it too.
  scope.lost ||= commands.some(
    ({ repeats, words }) => repeats && textsOf(words.slice(0, 2)).some(movesShell),
  );
  const leftBehind = new Map<SimpleCommand, string[]>();
  return commands.flatMap((command) => {
    const { holdsUntil } = command;
    if (holdsUntil) leftBehind.set(holdsUntil, [...(leftBehind.get(holdsUntil) ?? []), ...scope.folders]);
    // Deny rules get to see the text of what could not be taken apart.
    const spellings = command.opaque && !command.words.length ? [line.trim()] : [];
    const parts = partsOf(command, { ...wrapping, spellings }, scope);
    scope.widen(leftBehind.get(command) ?? []);
    return parts;
  });
}

/** Takes a shell line apart, without running any of it. */
export function analyseShell(line: string, where: LinePlace): ShellPart[] {
  return lineParts(
    line,
    { spellings: [], prefix: [], earlier: [], transparent: true, depth: 0 },
    new ShellScope(where),
  );
}
