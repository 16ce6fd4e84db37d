// A server speaks of positions, and a model of names. This finds the one from the other.

import {
  type DocumentSymbol,
  type Location,
  type LocationLink,
  type Position,
  type Range,
  type SymbolInformation,
  SymbolKind,
} from "vscode-languageserver-protocol";
import { didYouMean, kebabCase } from "../core/text.ts";
import { pathOf } from "./connection.ts";
import type { ServerView } from "./server.ts";
import { comparePositions, linesOf, placesOf } from "./texts.ts";

/** How many uses of a name are looked up, to learn whether they all mean one thing. */
const MAX_LOOKUPS = 30;

const HOLD_LOCALS: SymbolKind[] = [
  SymbolKind.Function,
  SymbolKind.Method,
  SymbolKind.Constructor,
  SymbolKind.Variable,
  SymbolKind.Constant,
];

/** A position in a file. */
export interface Spot {
  path: string;
  position: Position;
}

/** Something that a file declares. */
export interface Declared extends Spot {
  /** Its name, after those of what it is declared in. */
  names: string[];
  kind: string;
  range: Range;
  /** Whether it is inside a function or a value. */
  isLocal: boolean;
}

/** A symbol as a model gives it. */
export interface NamedSymbol {
  path: string;
  /** Such as `total` or `Cart.total`. */
  symbol: string;
  /** From 1. */
  line?: number;
}

/** A question cannot be answered as it was put, through no fault of the server's. */
export class QuestionError extends Error {}

export const namesIn = (text: string): string[] => text.match(/#?[\p{ID_Continue}$]+/gu) ?? [];

const kindName = (kind: SymbolKind) =>
  kebabCase(Object.entries(SymbolKind).find(([, value]) => value === kind)?.[0] ?? "symbol");

export function declaredBy({ name, containerName, kind, location }: SymbolInformation): Declared {
  const { uri, range } = location;
  const names = [containerName ?? "", name].filter(Boolean);
  return { path: pathOf(uri), position: range.start, names, kind: kindName(kind), range, isLocal: false };
}

/** What a file that has been shown declares, in the order of its text. */
export async function outlineOf(view: ServerView, path: string): Promise<Declared[]> {
  if (!view.connection.capabilities.documentSymbolProvider) return [];
  function flatten(
    symbol: DocumentSymbol | SymbolInformation,
    outer: string[],
    isLocal: boolean,
  ): Declared[] {
    if ("location" in symbol) return [declaredBy(symbol)];
    const { name, kind, range, selectionRange, children } = symbol;
    const names = [...outer, name];
    return [
      { path, position: selectionRange.start, names, kind: kindName(kind), range, isLocal },
      ...(children ?? []).flatMap((child) => flatten(child, names, isLocal || HOLD_LOCALS.includes(kind))),
    ];
  }
  const symbols = await view.ask<(DocumentSymbol | SymbolInformation)[]>("documentSymbol", path);
  return (symbols ?? [])
    .flatMap((symbol) => flatten(symbol, [], false))
    .sort((a, b) => comparePositions(a.range.start, b.range.start));
}

async function spotsFrom(
  view: ServerView,
  method: string,
  { path, position }: Spot,
  params = {},
): Promise<Spot[]> {
  const answer = await view.ask<Location | Location[] | LocationLink[]>(method, path, {
    position,
    ...params,
  });
  return [answer ?? []]
    .flat()
    .map((place) =>
      "uri" in place
        ? { path: pathOf(place.uri), position: place.range.start }
        : { path: pathOf(place.targetUri), position: place.targetSelectionRange.start },
    );
}

export const definitionsOf = (view: ServerView, spot: Spot): Promise<Spot[]> =>
  spotsFrom(view, "definition", spot);

export const referencesTo = (view: ServerView, spot: Spot): Promise<Spot[]> =>
  spotsFrom(view, "references", spot, { context: { includeDeclaration: true } });

/** The declarations that a name means: one whose whole name it is, or else those whose names end with it. */
function declarationsNamed(wanted: string[], outline: Declared[]): Declared[] {
  const wholeName = ({ names }: Declared) => namesIn(names.join(" ")).join(".");
  const name = wanted.join(".");
  const exact = outline.find((each) => wholeName(each) === name);
  if (exact) return [exact];
  // Overloads share their whole name.
  const partial = outline.filter((each) => wholeName(each).endsWith(`.${name}`));
  return [...new Map(partial.map((each) => [wholeName(each), each])).values()];
}

/** One of these places for each different thing that they mean. A comment or a string means nothing. */
async function meaningsOf(view: ServerView, path: string, places: Position[]): Promise<Position[]> {
  if (!view.connection.capabilities.definitionProvider) return places.slice(0, 1);
  const meanings = new Map<string, Position>();
  for (const position of places.slice(0, MAX_LOOKUPS)) {
    const [definition] = await definitionsOf(view, { path, position });
    const key = JSON.stringify(definition);
    if (definition && !meanings.has(key)) meanings.set(key, position);
  }
  return [...meanings.values()];
}

const lineList = (places: Position[]) =>
  [...new Set(places.map(({ line }) => line + 1))].slice(0, 20).join(", ");

/** Where a named symbol stands in a file that has been shown. Throws, with what would work, unless that is clear. */
export async function locateSymbol(
  view: ServerView,
  { path, symbol, line }: NamedSymbol,
): Promise<Spot & { name: string }> {
  const text = view.documents.get(path)?.text ?? "";
  const wanted = namesIn(symbol.replace(/\(.*\)$/, ""));
  const [name, qualifier] = [wanted.at(-1) ?? symbol, wanted.at(-2)];
  const everywhere = placesOf(name, text);
  if (everywhere.length === 0)
    throw new QuestionError(`${path} has no '${name}'.${didYouMean(name, new Set(namesIn(text)))}`);
  const places = everywhere.filter((place) => line === undefined || place.line === line - 1);
  if (places.length === 0)
    throw new QuestionError(`Line ${line} has no '${name}'. These lines do: ${lineList(everywhere)}.`);
  if (places[0] && places.length === 1 && line !== undefined) return { path, name, position: places[0] };

  const outline = (await outlineOf(view, path)).filter(({ position }) => !line || position.line === line - 1);
  const declared = declarationsNamed(wanted, outline).flatMap(
    ({ position }) => places.find((place) => comparePositions(place, position) >= 0) ?? [],
  );
  const lines = linesOf(text);
  const isQualified = ({ line, character }: Position) =>
    !qualifier || namesIn(lines[line]?.slice(0, character) ?? "").at(-1) === qualifier;
  const [position, ...others] = declared.length
    ? declared
    : await meaningsOf(view, path, places.filter(isQualified));
  if (!position)
    throw new QuestionError(
      `The server knows no '${symbol}' in ${path}. Give line, one of: ${lineList(everywhere)}.`,
    );
  if (others.length === 0) return { path, name, position };
  const advice = line
    ? "Give a line that has only one, or the word before it too, as in self.name"
    : `Give line, one of: ${lineList([position, ...others])}`;
  throw new QuestionError(`'${symbol}' means several things there. ${advice}.`);
}
