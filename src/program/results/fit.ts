import { isObject, type JsonObject } from "../../core/formats/json.ts";

/** About 10,000 tokens. Clients refuse or cut a result of a few times that. */
const MAX_LIST_BYTES = 40_000;

/** A list keeps this many fields, and then loses items. */
const FEWEST_FIELDS = 4;

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? "");

/** The fields to leave out so that the rows save `excess` bytes, heaviest first. */
function heaviestFields(rows: JsonObject[], excess: number): string[] {
  const weights = new Map<string, number>();
  for (const [key, value] of rows.flatMap(Object.entries))
    weights.set(key, (weights.get(key) ?? 0) + sizeOf({ [key]: value }) - 1);
  const omitted: string[] = [];
  for (const [key, weight] of [...weights].sort(([, left], [, right]) => right - left)) {
    if (excess <= 0 || weights.size - omitted.length <= FEWEST_FIELDS) break;
    omitted.push(key);
    excess -= weight;
  }
  return omitted;
}

/** A list that a model has room for: without its heaviest fields, unless they were chosen, and then without its end. */
export function fitForModel(document: JsonObject, fieldsWereChosen: boolean): JsonObject {
  const { items } = document;
  const excess = sizeOf(items) - MAX_LIST_BYTES;
  if (!Array.isArray(items) || items.length < 2 || excess <= 0) return document;
  const omitted = !fieldsWereChosen && items.every(isObject) ? heaviestFields(items, excess) : [];
  const lighten = (row: JsonObject) =>
    Object.fromEntries(Object.entries(row).filter(([key]) => !omitted.includes(key)));
  let room = MAX_LIST_BYTES + 1;
  const kept = (omitted.length ? items.map(lighten) : items).filter((item, index) => {
    room -= sizeOf(item) + 1;
    return room >= -1 || index === 0;
  });
  const notes = [
    document.message,
    omitted.length > 0 && `To fit, these fields are left out: ${omitted.join(", ")}. Name any in \`fields\`.`,
    kept.length < items.length &&
      `Only the first ${kept.length} of ${items.length} items fit. Ask for fewer items or fewer \`fields\`.`,
  ];
  // The next page starts after the items that were cut.
  const paging = kept.length < items.length &&
    "nextCursor" in document && { nextCursor: undefined, next: undefined };
  return { ...document, ...paging, items: kept, truncated: true, message: notes.filter(Boolean).join(" ") };
}
