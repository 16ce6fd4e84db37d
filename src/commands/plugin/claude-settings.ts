import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { configError } from "../../core/errors.ts";
import { belayFolders, homeFolder } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { asList, asObject, isObject, type JsonObject, own } from "../../core/formats/json.ts";
import { parseJsonc, placeOfKey } from "../../core/formats/jsonc.ts";
import { addToList, removeAt } from "../../core/formats/jsonc-edit.ts";
import { readRecord } from "../../core/formats/records.ts";
import type { Env } from "../../core/host.ts";
import { packageFile } from "../../core/package.ts";
import { type ChangeContext, changeFile } from "../../core/storage/change-file.ts";
import { shellLine, shortHash } from "../../core/text.ts";
import { writeRecord } from "../../core/write-file.ts";

const RECORD_VERSION = 1;

/** Belay's hooks are known by their words, wherever the Belay that installed them was. */
const OWN_COMMAND = / plugin hook claude-code( --[a-z]+)*$/;

/**
 * Claude Code promises that an ask rule prompts in bypassPermissions mode, but not that a hook's "ask" does. These also
 * hold if the hook cannot start.
 */
const ASK_RULES = [
  "Bash(* --confirm-production*)",
  "Bash(* --approve*)",
  ...["--yes", "-y", "--trust", "--reveal", "trust", "approvals approve", "permissions tier"].map(
    (words) => `Bash(belay* ${words}*)`,
  ),
];

const RULES = ["permissions", "ask"];

/** What a file had before the first install, so that only what Belay added is taken away. */
interface Before {
  version: typeof RECORD_VERSION;
  rules: string[];
  /** Dotted paths of the objects and lists that were there, even if empty. */
  containers: string[];
}

function hookGroups(): { event: string; group: JsonObject }[] {
  // Claude Code may be started without the PATH that leads to `belay` or to this Node.
  const words = [process.execPath, packageFile("dist/main.cjs"), "plugin", "hook", "claude-code", "--stdin"];
  const hook = { type: "command", command: shellLine(words), timeout: 30 };
  const refresh = { type: "command", command: shellLine([...words, "--refresh"]), async: true };
  return [
    { event: "SessionStart", group: { hooks: [hook, refresh] } },
    { event: "UserPromptSubmit", group: { hooks: [hook] } },
    { event: "PreToolUse", group: { matcher: "Bash|Monitor", hooks: [hook] } },
  ];
}

/** Each after those inside it. */
const containers = () => [
  ...hookGroups().map(({ event }) => ["hooks", event]),
  ["hooks"],
  RULES,
  ["permissions"],
];

const isOwnHook = (hook: unknown) => isObject(hook) && OWN_COMMAND.test(String(hook.command));

const hooksIn = (group: unknown): unknown[] => asList(asObject(group).hooks);

const settingsPath = (env: Env) =>
  resolve(env.CLAUDE_CONFIG_DIR || join(homeFolder(env), ".claude"), "settings.json");

const recordPath = (env: Env) =>
  join(belayFolders(env).data, "plugins", `claude-code-${shortHash(settingsPath(env))}.json`);

export const hasPluginRecord = (env: Env): boolean => existsSync(recordPath(env));

/** The user's Claude Code settings, as text that is edited in place. */
export class ClaudeSettings {
  readonly path: string;
  readonly #recordPath: string;
  readonly #stored: string;
  #text: string;

  /** Throws if the file is broken. */
  constructor(env: Env, text = readConfigText(settingsPath(env)) ?? "") {
    this.path = settingsPath(env);
    this.#recordPath = recordPath(env);
    this.#stored = parseJsonc(text, this.path) === undefined ? `${text}\n{}\n`.trimStart() : text;
    this.#text = this.#stored;
    for (const keys of [[], ...containers().toReversed()]) this.#checkShape(keys);
  }

  #checkShape(keys: string[]): void {
    const value = this.#at(keys);
    const isList = keys.length === 2;
    if (value === undefined || (isList ? Array.isArray(value) : isObject(value))) return;
    const subject = keys.length ? `"${keys.join(".")}"` : "the settings";
    const problem = `${subject} must be ${isList ? "a list" : "an object"}. The file was left as it is.`;
    throw configError(placeOfKey(this.#text, this.path, keys), problem);
  }

  #at(keys: string[]): unknown {
    const inside = (value: unknown, key: string) => (isObject(value) ? own(value, key) : undefined);
    // The parser's objects have no prototype, and would equal no others.
    return structuredClone(keys.reduce(inside, parseJsonc(this.#text, this.path)));
  }

  #list(keys: string[]): unknown[] {
    return asList(this.#at(keys));
  }

  #ownGroups(event: string): unknown[] {
    return this.#list(["hooks", event]).filter((group) => hooksIn(group).some(isOwnHook));
  }

  #missingRules(): string[] {
    return ASK_RULES.filter((rule) => !this.#list(RULES).includes(rule));
  }

  /** `outdated` means that a part is missing or changed, or leads to another Belay. */
  status(): "installed" | "outdated" | "not installed" {
    const groups = hookGroups();
    if (groups.every(({ event }) => this.#ownGroups(event).length === 0)) return "not installed";
    const isCurrent = groups.every(({ event, group }) => isDeepStrictEqual(this.#ownGroups(event), [group]));
    return isCurrent && this.#missingRules().length === 0 ? "installed" : "outdated";
  }

  get hooksAreOff(): boolean {
    return this.#at(["disableAllHooks"]) === true;
  }

  #removeHooks(event: string): void {
    // From the end, so that the earlier positions hold.
    for (const [index, group] of [...this.#list(["hooks", event]).entries()].reverse()) {
      const hooks = hooksIn(group);
      const own = [...hooks.keys()].filter((position) => isOwnHook(hooks[position])).reverse();
      const isWhollyOwn = own.length > 0 && own.length === hooks.length;
      const places = isWhollyOwn ? [[]] : own.map((position) => ["hooks", position]);
      for (const place of places) this.#text = removeAt(this.#text, ["hooks", event, index, ...place]);
    }
  }

  /** The text to store, or undefined if nothing has changed. */
  edited(): string | undefined {
    if (this.#text === this.#stored) return undefined;
    // A mistake of ours must not reach the file.
    parseJsonc(this.#text, this.path);
    return this.#text;
  }

  #before(): Before | undefined {
    return readRecord<Before>(this.#recordPath, RECORD_VERSION);
  }

  install(): void {
    if (!this.#before() && this.status() === "not installed") {
      const before: Before = {
        version: RECORD_VERSION,
        rules: ASK_RULES.filter((rule) => this.#list(RULES).includes(rule)),
        containers: containers().flatMap((keys) => (this.#at(keys) === undefined ? [] : keys.join("."))),
      };
      writeRecord(this.#recordPath, before);
    }
    for (const { event, group } of hookGroups()) {
      if (isDeepStrictEqual(this.#ownGroups(event), [group])) continue;
      this.#removeHooks(event);
      this.#text = addToList(this.#text, ["hooks", event], group);
    }
    for (const rule of this.#missingRules()) this.#text = addToList(this.#text, RULES, rule);
  }

  uninstall(): void {
    const before = this.#before();
    if (!before && this.status() === "not installed") return;
    for (const { event } of hookGroups()) this.#removeHooks(event);
    for (const rule of ASK_RULES) {
      const index = this.#list(RULES).lastIndexOf(rule);
      if (index >= 0 && !before?.rules.includes(rule)) this.#text = removeAt(this.#text, [...RULES, index]);
    }
    for (const keys of containers()) {
      const isEmpty = Object.keys(this.#at(keys) ?? {}).length === 0;
      if (isEmpty && !before?.containers.includes(keys.join("."))) this.#text = removeAt(this.#text, keys);
    }
  }
}

/** Installs or uninstalls the plugin, in the settings as they are at that moment. */
export async function changePlugin(action: "install" | "uninstall", context: ChangeContext) {
  const { env } = context;
  function change(text = ""): string | undefined {
    const settings = new ClaudeSettings(env, text);
    settings[action]();
    return settings.edited();
  }
  const changed = await changeFile(settingsPath(env), context, change, 0o600);
  if (action === "uninstall") rmSync(recordPath(env), { force: true });
  return { changed, settings: new ClaudeSettings(env) };
}
