import { userSettingsFile } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { parseJsonc, setJsoncValue } from "../../core/formats/jsonc.ts";
import type { Env } from "../../core/host.ts";
import { writeWhole } from "../../core/write-file.ts";
import { checkSettings, type Settings } from "./shape.ts";

/** The user's own settings file, for a change that keeps its comments. Throws if the file is broken. */
export function openUserSettings(env: Env) {
  const file = userSettingsFile(env);
  const text = readConfigText(file) ?? "";
  const stored = parseJsonc(text, file);
  return {
    file,
    settings: checkSettings(stored === undefined ? {} : stored, file).settings,
    save(key: keyof Settings, value: string): void {
      const before = stored === undefined ? `${text}\n{}\n`.trimStart() : text;
      writeWhole(file, setJsoncValue(before, [key], value), 0o600);
    },
  };
}
