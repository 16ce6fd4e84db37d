import { existsSync } from "node:fs";
import type { Env } from "../../core/host.ts";
import { withoutScheme } from "../../core/http/headers.ts";
import { constantCase } from "../../core/text.ts";
import type { HttpAddress, ProcessAddress } from "./config.ts";

const CREDENTIAL_WORD =
  /(TOKEN|SECRET|PASSWORD|PASSWD|APIKEY|CREDENTIALS?|COOKIE|AUTHORIZATION|(^|_)(KEY|PASS|PAT|AUTH))(_|$)/;

/** Such as `KEY_FILE`, `AUTH_MODE` and `--no-auth`. Hiding their values would garble all that the agent reads. */
const LOOK_ALIKE = /_(FILE|PATH|DIR|SOCK|URL|URI|HOST|MODE|TYPE|METHOD)$|^NO_|(PROJECT|PUBLIC|SORT)_KEY/;

/** Whether a variable, header, flag or query parameter is named like a credential. */
export function namesCredential(name: string): boolean {
  const words = constantCase(name);
  return CREDENTIAL_WORD.test(words) && !LOOK_ALIKE.test(words);
}

type Setting = [name: string, value: string];

/** Both `--token=VALUE` and `--token VALUE`. */
function flagSettings(argv: string[]): Setting[] {
  return argv.map((word, index): Setting => {
    const [, name = "", value = word] = /^([\w-]+)[=:](?!\/\/)\s*(.*)$/s.exec(word) ?? [];
    const previous = argv[index - 1] ?? "";
    return [name || (/^-[\w-]+$/.test(previous) && !word.startsWith("-") ? previous : ""), value];
  });
}

function settingsOf(config: ProcessAddress | HttpAddress): Setting[] {
  if (config.transport === "stdio") return [...Object.entries(config.env), ...flagSettings(config.argv)];
  const { clientSecret = "", privateKey = "" } = config.oauth ?? {};
  return Object.entries({ ...config.headers, url: config.url.href, clientSecret, privateKey });
}

function credentialsIn([name, value]: Setting): string[] {
  if (namesCredential(name)) return [withoutScheme(value)];
  if (!URL.canParse(value)) return [];
  const { password, searchParams } = new URL(value);
  return [password, ...[...searchParams].flatMap(credentialsIn)];
}

/** The credentials in a server's entry, known by the setting that holds each or the variable that it came from. */
export function credentialsOf(config: ProcessAddress | HttpAddress, env: Env): string[] {
  const settings = settingsOf(config);
  const isUsed = (text: string) => settings.some(([, value]) => value.includes(text));
  const fromVariables = Object.entries(env).flatMap(([name, value = ""]) =>
    namesCredential(name) && isUsed(value.trim()) ? [value] : [],
  );
  const found = [...settings.flatMap(credentialsIn), ...fromVariables].map((text) => text.trim());
  return found.filter((text) => text && !(text.startsWith("/") && existsSync(text)));
}
