import { asObject, type JsonObject } from "./formats/json.ts";
import { kebabCase } from "./text.ts";

/** A tool, as far as a search reads it. */
interface Searchable {
  name: string;
  description?: string;
  schema: JsonObject;
}

/** Among a few tools these are rare enough to look like keywords. */
const FILLERS = new Set("a an and for from in of on or the to with".split(" "));

/** A plural matches its singular. */
const wordsOf = (text: string) =>
  kebabCase(text)
    .split("-")
    .filter((word) => word && !FILLERS.has(word))
    .map((word) => word.replace(/(?<=...)s$/, ""));

/** The share of a description's first sentence that the query has too. */
function shareAskedFor({ description = "" }: Searchable, asked: Set<string>): number {
  const headline = wordsOf(description.split(/\n|\. /, 1).join());
  return headline.filter((word) => asked.has(word)).length / (headline.length || 1);
}

/**
 * Best first. A word counts for more in a name than in a description, and for more the fewer tools have it. A tool that
 * does just what was asked comes before one whose longer name happens to have the same words.
 */
export function rankTools<Tool extends Searchable>(tools: readonly Tool[], query: string): Tool[] {
  const entries = tools.map((tool) => {
    const fields = Object.keys(asObject(tool.schema.properties));
    const text = wordsOf([tool.description, ...fields].join(" "));
    return { tool, name: wordsOf(tool.name), text, score: query.includes(tool.name) ? tool.name.length : 0 };
  });
  const asked = new Set(wordsOf(query));
  for (const word of asked) {
    const weightIn = (words: string[]) =>
      words.includes(word) ? 2 : Number(word.length > 1 && words.some((each) => each.includes(word)));
    const hits = entries
      .map((entry) => ({ entry, weight: 3 * weightIn(entry.name) + weightIn(entry.text) }))
      .filter(({ weight }) => weight > 0);
    for (const { entry, weight } of hits) entry.score += weight * Math.log(1 + tools.length / hits.length);
  }
  return entries
    .filter(({ score }) => score > 0)
    .map(({ tool, score }) => ({ tool, score: score * (1 + 2 * shareAskedFor(tool, asked) ** 2) }))
    .sort((left, right) => right.score - left.score)
    .map(({ tool }) => tool);
}
