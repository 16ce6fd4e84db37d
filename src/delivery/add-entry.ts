import { isMap, parseDocument } from "yaml";

/** The text of a `belay.yaml` with one more service or environment. Its comments and line endings stay. */
export function withEntry(
  before: string,
  section: "services" | "environments",
  id: string,
  entry: object,
): string {
  const document = parseDocument(before.replace(/\r\n?/g, "\n"));
  const map = document.get(section);
  if (isMap(map) && map.items.length) document.setIn([section, id], entry);
  else document.set(section, { [id]: entry });
  const after = document.toString({ lineWidth: 0 });
  return before.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after;
}
