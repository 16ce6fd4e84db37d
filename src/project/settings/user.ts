import { join } from "node:path";
import { userSettingsFile } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { parseJsonc, setJsoncValue, withoutJsoncKey } from "../../core/formats/jsonc.ts";
import type { Env } from "../../core/host.ts";
import { type ChangeContext, changeFile } from "../../core/storage/change-file.ts";
import { checkSettings, type Settings } from "./shape.ts";

/** A provider goes with the model beside it, and a budget takes the place of an effort. */
const RIVALS: Partial<Record<keyof Settings, keyof Settings>> = { model: "provider", effort: "thinking" };

function settingsIn(text: string, file: string): Settings {
  const stored = parseJsonc(text, file);
  return checkSettings(stored === undefined ? {} : stored, file).settings;
}

/** The user's own settings file. Throws if it is broken. */
export function openUserSettings(env: Env) {
  const file = userSettingsFile(env);
  return { file, settings: settingsIn(readConfigText(file) ?? "", file) };
}

/**
 * Sets one key of that file, keeping its comments, and gives its path. A key that would contradict it is removed.
 * `check` sees the settings as they then are.
 */
export async function saveUserSetting(
  context: ChangeContext,
  key: keyof Settings,
  value: string,
  check?: (present: Settings) => void,
): Promise<string> {
  const file = userSettingsFile(context.env);
  function change(text = ""): string {
    const present = settingsIn(text, file);
    check?.(present);
    const isBlank = parseJsonc(text, file) === undefined;
    const changed = setJsoncValue(isBlank ? `${text}\n{}\n`.trimStart() : text, [key], value);
    const rival = RIVALS[key];
    return rival ? withoutJsoncKey(changed, rival) : changed;
  }
  await changeFile(file, context, change, 0o600);
  return file;
}

/** The user's own settings for one project. */
export const LOCAL_SETTINGS = ".belay/settings.local.json";

/** That file may hold a key, so git is told to leave it out. */
export async function ignoreLocalSettings(root: string, site: ChangeContext): Promise<void> {
  const name = "settings.local.json";
  await changeFile(join(root, ".belay/.gitignore"), site, (text = "") =>
    text.split(/\r?\n/).includes(name) ? text : `${text}${text && !text.endsWith("\n") ? "\n" : ""}${name}\n`,
  );
}
