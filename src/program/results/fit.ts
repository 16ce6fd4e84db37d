import { isObject, type JsonObject } from "../../core/formats/json.ts";

/** About 10,000 tokens. Clients refuse or cut a result of a few times that. */
const MAX_LIST_BYTES = 40_000;

/** A list keeps this many fields, and then loses items. */
const FEWEST_FIELDS = 4;

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? "");

/** The fields that say which row it is. */
const NAMING_FIELD = /^(id|number|key|name|title)$/i;

/** The fields to leave out so that the rows save `excess` bytes, heaviest first. */
function heaviestFields(rows: JsonObject[], excess: number): string[] {
  const weights = new Map<string, number>();
  for (const [key, value] of rows.flatMap(Object.entries))
    weights.set(key, (weights.get(key) ?? 0) + sizeOf({ [key]: value }) - 1);
  const omitted: string[] = [];
  for (const [key, weight] of [...weights].sort(([, left], [, right]) => right - left)) {
    if (excess <= 0 || weights.size - omitted.length <= FEWEST_FIELDS) break;
    if (NAMING_FIELD.test(key)) continue;
    omitted.push(key);
    excess -= weight;
  }
  return omitted;
}

/** The first items that fit, and at least one. */
function firstThatFit(items: unknown[]): unknown[] {
  let room = MAX_LIST_BYTES - 1;
  return items.filter((item, index) => {
    room -= sizeOf(item) + 1;
    return room >= 0 || index === 0;
  });
}

/** A result that a model has room for. A long list loses its heaviest fields, unless they were chosen, and then its end. */
export function fitForModel(document: JsonObject, fieldsWereChosen: boolean): JsonObject {
  const isLong = (value: unknown) =>
    Array.isArray(value) && value.length > 1 && sizeOf(value) > MAX_LIST_BYTES;
  const name = Object.keys(document).find((key) => isLong(document[key]));
  if (name === undefined) return document;
  const items = document[name] as unknown[];
  const excess = sizeOf(items) - MAX_LIST_BYTES;
  const omitted = !fieldsWereChosen && items.every(isObject) ? heaviestFields(items, excess) : [];
  const lighten = (row: unknown) =>
    Object.fromEntries(Object.entries(row as JsonObject).filter(([key]) => !omitted.includes(key)));
  const kept = firstThatFit(omitted.length ? items.map(lighten) : items);
  const isCut = kept.length < items.length;
  const paths = omitted.map((key) => (name === "items" ? key : `${name}.${key}`));
  const notes = [
    document.message,
    paths.length > 0 && `To fit, these fields are left out: ${paths.join(", ")}. Name any in \`fields\`.`,
    isCut &&
      `Only the first ${kept.length} of ${items.length} ${name} fit. Ask for fewer, or for fewer \`fields\`.`,
  ];
  // The next page starts after the items that were cut.
  const paging = isCut && "nextCursor" in document && { nextCursor: undefined, next: undefined };
  return { ...document, ...paging, [name]: kept, truncated: true, message: notes.filter(Boolean).join(" ") };
}
