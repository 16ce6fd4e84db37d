import { isObject, type JsonObject } from "./formats/json.ts";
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

/** Best first. A word counts for more in a name than in a description, and for more the fewer tools have it. */
export function rankTools<Tool extends Searchable>(tools: readonly Tool[], query: string): Tool[] {
  const entries = tools.map((tool) => {
    const fields = Object.keys(isObject(tool.schema.properties) ? tool.schema.properties : {});
    const text = wordsOf([tool.description, ...fields].join(" "));
    return { tool, name: wordsOf(tool.name), text, score: query.includes(tool.name) ? tool.name.length : 0 };
  });
  for (const word of new Set(wordsOf(query))) {
    const weightIn = (words: string[]) =>
      words.includes(word) ? 2 : Number(word.length > 1 && words.some((each) => each.includes(word)));
    const hits = entries
      .map((entry) => ({ entry, weight: 3 * weightIn(entry.name) + weightIn(entry.text) }))
      .filter(({ weight }) => weight > 0);
    for (const { entry, weight } of hits) entry.score += weight * Math.log(1 + tools.length / hits.length);
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((left, right) => right.score - left.score)
    .map(({ tool }) => tool);
}
