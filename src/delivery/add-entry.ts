import { isMap, parseDocument } from "yaml";
import { readConfigText } from "../core/formats/config-file.ts";
import { writeWhole } from "../core/write-file.ts";

/** Adds a service or an environment to `belay.yaml`, keeping its comments and line endings. */
export function addEntry(
  file: string,
  section: "services" | "environments",
  id: string,
  entry: object,
): void {
  const before = readConfigText(file) ?? "";
  const document = parseDocument(before.replace(/\r\n?/g, "\n"));
  const map = document.get(section);
  if (isMap(map) && map.items.length) document.setIn([section, id], entry);
  else document.set(section, { [id]: entry });
  const after = document.toString({ lineWidth: 0 });
  writeWhole(file, before.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
}
