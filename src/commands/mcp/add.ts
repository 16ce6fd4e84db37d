// `belay mcp add` and `remove`, which take the lines of Claude Code and of Codex.

import { join } from "node:path";
import { findAccount } from "../../auth/accounts.ts";
import { accountIdOf } from "../../auth/mcp/account.ts";
import { typedSecret } from "../../auth/secret-input.ts";
import { removeAccount, saveAccount } from "../../auth/store.ts";
import { parseServer, type ServerConfig } from "../../connectors/mcp/config.ts";
import { credentialsOf } from "../../connectors/mcp/credentials.ts";
import { CLIError, messageOf, UsageError } from "../../core/errors.ts";
import { userSettingsFile } from "../../core/folders.ts";
import { isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";
import { addMember, removeAt } from "../../core/formats/jsonc-edit.ts";
import { changeFile } from "../../core/storage/change-file.ts";
import { didYouMean, shellLine } from "../../core/text.ts";
import { variablesIn } from "../../core/variables.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { configOf, type DeclaredServer, declaredInSettings } from "../../project/programs/mcp-servers.ts";
import { openProject, type Project } from "../../project/project.ts";
import { ignoreLocalSettings } from "../../project/settings/user.ts";
import { offerOfTrust } from "../permissions/trust-handlers.ts";
import { trustLine } from "../programs/run-handlers.ts";
import { type AddFlags, SCOPES, type Scope } from "./options.ts";

const LOCAL_FILE = "settings.local.json";
const VARIABLE = /^([A-Za-z_]\w*)=(.*)$/s;

type Invocation = Omit<CLIInvocation, "flags">;

function filesOf(scope: Scope, { root, env }: Project): string[] {
  if (scope === "user") return [userSettingsFile(env)];
  if (scope === "local") return [join(root, ".belay", LOCAL_FILE), join(root, ".claude", LOCAL_FILE)];
  return [".mcp.json", ".belay/settings.json", ".claude/settings.json"].map((name) => join(root, name));
}

/** The error does not repeat the word, which may hold a credential. */
function pairsOf(words: string[], pattern: RegExp, problem: string): Record<string, string> | undefined {
  const pairs = words.map((word) => {
    const [, name, value] = pattern.exec(word) ?? [];
    if (name === undefined) throw new UsageError(problem);
    return [name, value];
  });
  return pairs.length ? Object.fromEntries(pairs) : undefined;
}

/** Belay would take an option after the command for its own, as it would the `-y` of `npx -y`. */
function checkSeparator({ argv }: Invocation, [command = "", ...args]: string[]): void {
  if (argv.includes("--")) return;
  const start = argv.findLastIndex(
    (_word, index) => argv[index] === command && args.every((arg) => argv.includes(arg, index + 1)),
  );
  if (argv.slice(start + 1).some((word) => word.startsWith("-") && word !== "--json"))
    throw new UsageError("Put -- before the server's command, so that the options after it are its own.");
}

function entryOf(inv: CLIInvocation<AddFlags>, operands: string[]): JsonObject {
  const { flags } = inv;
  // Claude Code's -e takes any number of words.
  const firstWord = flags.env.length ? operands.findIndex((word) => !VARIABLE.test(word)) : 0;
  const words = firstWord < 0 ? [] : operands.slice(firstWord);
  const variables = [...flags.env, ...operands.slice(0, operands.length - words.length)];
  const isRemote = flags.transport ? flags.transport !== "stdio" : /^https?:\/\//i.test(words[0] ?? "");
  const url = flags.url ?? (isRemote ? words.shift() : undefined);
  if ((url === undefined) === (words.length === 0))
    throw new UsageError("Give either a URL, or -- and a command, after the server's name.");
  if (words.length) checkSeparator(inv, words);

  const bearer = flags.bearerTokenEnvVar;
  if (bearer !== undefined && !/^[A-Za-z_]\w*$/.test(bearer))
    throw new UsageError("--bearer-token-env-var takes the name of a variable, not its value.");
  const headers = [...flags.header, ...(bearer ? [`Authorization: Bearer \${${bearer}}`] : [])];
  const oauth = { clientId: flags.clientId ?? flags.oauthClientId, callbackPort: flags.callbackPort };
  const hasOAuth = Object.values(oauth).some((value) => value !== undefined);
  if (hasOAuth && !url) throw new UsageError("Only a server at a URL has a sign-in.");
  const [command, ...args] = words;
  return {
    type: flags.transport ?? (url ? "http" : "stdio"),
    ...(url ? { url } : { command, args }),
    env: pairsOf(variables, VARIABLE, "--env takes NAME=VALUE."),
    headers: pairsOf(headers, /^([^:\s]+)\s*:\s*(.*)$/s, "--header takes 'Name: value'."),
    oauth: hasOAuth ? oauth : undefined,
  };
}

/** Checks an entry whose variables need not be set yet. One may stand for a whole URL. */
function checkEntry(entry: JsonObject): ServerConfig {
  const standIn = variablesIn(entry.url).length ? { url: "https://server.invalid" } : {};
  try {
    return parseServer({ ...entry, ...standIn }, "The server");
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** Makes a change that the person has typed. If they trusted all of the project before it, they still do. */
async function changing(inv: Invocation, isInProject: boolean, change: () => Promise<unknown>) {
  const before = isInProject ? await offerOfTrust({ ...inv, warn() {} }) : undefined;
  await change();
  if (!before) return undefined;
  if (before.waiting.length > 0) return trustLine(inv.cwd, inv.globals.cwd !== undefined);
  await before.grant();
  return undefined;
}

async function clientSecretOf(inv: CLIInvocation<Partial<AddFlags>>): Promise<string | undefined> {
  if (!inv.flags.clientSecret) return inv.flags.oauthClientSecret;
  const secret = inv.env.MCP_CLIENT_SECRET?.trim() || (await typedSecret(inv, "The client's secret"));
  if (!secret) throw new UsageError("--client-secret needs the secret, typed or in MCP_CLIENT_SECRET.");
  return secret;
}

/** The account that will keep a client's secret, so that it stays out of the settings. */
function clientAccountOf(server: DeclaredServer, project: Project) {
  const config = configOf(server, project);
  if (config.transport === "stdio" || !config.oauth?.clientId)
    throw new UsageError("A client's secret needs --client-id.");
  const client = { issuer: "", clientId: config.oauth.clientId };
  return { ...accountIdOf({ name: server.name, url: config.url }), kind: "mcp", client } as const;
}

async function addEntry(
  name: string,
  entry: JsonObject,
  inv: CLIInvocation<Partial<AddFlags> & { scope: Scope }>,
) {
  if (!/^[\w-]+$/.test(name)) throw new UsageError("A server's name has only letters, digits, '-' and '_'.");
  const { scope } = inv.flags;
  const config = checkEntry(entry);
  const project = await openProject(inv, false);
  const [file = ""] = filesOf(scope, project);
  const others = (await declaredInSettings(project)).filter((each) => each.name === name);
  if (others.some((each) => each.file === file)) {
    const retry = shellLine(["belay", "mcp", "remove", name, "--scope", scope]);
    throw new CLIError("ALREADY_EXISTS", `${file} already has a server '${name}'. Remove it first.`, {
      retry,
    });
  }
  const clientSecret = await clientSecretOf(inv);
  const account =
    clientSecret && clientAccountOf({ name, entry, file, where: name, folder: project.root }, project);
  if (scope === "local") await ignoreLocalSettings(project.root, project);
  const add = (text = "") => addMember(text.trim() ? text : "{}\n", ["mcpServers", name], entry);
  const trust = await changing(inv, scope !== "user", () =>
    changeFile(file, project, add, scope === "project" ? undefined : 0o600),
  );
  if (account) await saveAccount(account, { clientSecret }, project);

  if (scope === "project" && credentialsOf(config, {}).some((each) => variablesIn(each).length === 0))
    inv.warn(
      `${file} is for sharing, and now holds a credential. Write '\${NAME}' there to take it from a variable.`,
    );
  for (const other of others)
    inv.warn(`${other.file} has a server of this name too. A project's wins over yours.`);
  const message = `Added '${name}' to ${file}${scope === "user" ? ", for all your projects" : ""}.`;
  return { message, name, source: file, next: trust ?? shellLine(["belay", "mcp", "tools", name]) };
}

export function addServer(inv: CLIInvocation<AddFlags>): Promise<object> {
  const [name = "", ...operands] = inv.texts;
  return addEntry(name, entryOf(inv, operands), inv);
}

export function addServerJson(inv: CLIInvocation<Pick<AddFlags, "scope" | "clientSecret">>): Promise<object> {
  const [name = "", json = ""] = inv.texts;
  const entry = parseJson(json);
  if (!isObject(entry)) throw new UsageError(`JSON must be one object, such as '{"command": "my-server"}'.`);
  return addEntry(name, entry, inv);
}

/** The stored sign-in for a server, if its entry still says where it is. */
export function accountFor(server: DeclaredServer, project: Project) {
  try {
    const config = configOf(server, project);
    return config.transport === "stdio"
      ? undefined
      : findAccount(accountIdOf({ ...server, url: config.url }), project.env);
  } catch {
    return undefined;
  }
}

export async function removeServer(name: string, inv: CLIInvocation<{ scope?: Scope }>): Promise<object> {
  const { scope } = inv.flags;
  const project = await openProject(inv, false);
  const all = await declaredInSettings(project);
  // A plugin's server is in none of these, and goes only with its plugin.
  const editable = (scope ? [scope] : SCOPES).flatMap((each) => filesOf(each, project));
  const inScope = all.filter(({ file }) => editable.includes(file));
  const named = inScope.filter((each) => each.name === name);
  const [server] = named;
  if (!server) {
    const names = inScope.map((each) => each.name);
    throw new CLIError(
      "NOT_FOUND",
      `No ${scope ? `${scope} ` : ""}settings have an MCP server '${name}'.${didYouMean(name, names)}`,
    );
  }
  const files = named.map(({ file }) => file);
  if (named.length > 1 && !scope)
    throw new UsageError(`'${name}' is in ${files.join(" and ")}. Choose with --scope.`);
  const trust = await changing(inv, server.file !== userSettingsFile(project.env), async () => {
    for (const file of files)
      await changeFile(file, project, (text = "") => removeAt(text, ["mcpServers", name]));
  });
  const account = accountFor(server, project);
  const isShared = all.some((each) => !named.includes(each) && each.name === name);
  if (account && !isShared) await removeAccount(account, project);
  return {
    message: `Removed '${name}' from ${files.join(" and ")}.`,
    name,
    source: server.file,
    next: trust,
  };
}
