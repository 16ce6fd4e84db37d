import { type Account, accountInUse, DEFAULT_ACCOUNT, placeOf } from "../../auth/accounts.ts";
import { signInError } from "../../auth/secret.ts";
import { pipedSecret, typedSecret } from "../../auth/secret-input.ts";
import { saveAccount } from "../../auth/store.ts";
import { errorCode, messageOf, UsageError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import { printable, shellLine } from "../../core/text.ts";
import { checkKey, type KeyVerdict, unchecked } from "../../models/key-check.ts";
import { COMPATIBLE, type Provider } from "../../models/providers.ts";
import { selectModel } from "../../models/select.ts";
import { CHATGPT_ACCOUNT, loginLine, providerAccounts, serviceOf } from "../../project/models/accounts.ts";
import { connectEndpoint } from "../../project/models/connect.ts";
import { givenCredential } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import type { Issuer } from "../../project/models/sign-in.ts";
import type { Project } from "../../project/project.ts";
import { type AuthInvocation, accountProviders, projectOf, providerNamed } from "./providers.ts";

const NO_SUBSCRIPTION =
  "Anthropic does not allow Pro or Max logins in third-party tools, so this takes an API key.";

interface LoginRequest {
  provider?: string;
  account?: string;
  chatgpt?: boolean;
}

interface Stored {
  account: Account;
  /** Why the provider has not vouched for it, if it has not. */
  doubt?: string;
}

function checkName(name: string): string {
  if (/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@+-]{0,63}$/u.test(name)) return name;
  throw new UsageError("--account takes one word of up to 64 letters, digits, '_', '.', '@', '+' and '-'.");
}

/** The provider of the model in settings, else Anthropic. A person is asked. */
async function unnamedProvider({ terminal }: AuthInvocation, project: Project): Promise<string> {
  const { model, provider } = project.settings;
  const inSettings = model
    ? serviceOf(selectModel({ model, provider }, providerTableOf(project)).provider)
    : provider;
  const providers = accountProviders(project).filter(({ local }) => !local);
  const ids = providers.map(({ id }) => id);
  const usual = ids.find((id) => id === inSettings) ?? "anthropic";
  const typed = await terminal?.ask(printable(`Providers: ${ids.join(", ")}\nWhich one? [${usual}] `));
  return typed?.trim().toLowerCase() || usual;
}

function bareKey(key: string): string {
  // A line copied from a .env file would otherwise be stored, and fail only at the provider.
  if (!/[^!-~]|^["']|^[A-Z_]+_(KEY|TOKEN)=/.test(key)) return key;
  throw new UsageError(
    "That is more than a key. Give the key alone, with no spaces, quotes or NAME= before it.",
  );
}

/** Asks the server that a run would send the key to. */
async function tryKey(apiKey: string, provider: Provider, project: Project): Promise<KeyVerdict> {
  if (provider.keyCheck === false) return unchecked(`${provider.name} has no free request to try it on.`);
  try {
    const endpoint = (await connectEndpoint({ provider, model: "" }, {}, { apiKey }, project)).endpoint();
    // Without a URL of the user's own, the key would go to OpenAI, whose it is not.
    if (provider === COMPATIBLE && !endpoint.isUsersOwn)
      return unchecked(`${provider.urlVariables[0]} does not name its server.`);
    return await checkKey(apiKey, provider, endpoint, project.signal);
  } catch (error) {
    if (errorCode(error) !== "USAGE") throw error;
    return unchecked(messageOf(error));
  }
}

async function storeKey(
  provider: Provider,
  name: string,
  piped: string | undefined,
  inv: AuthInvocation,
  project: Project,
): Promise<Stored> {
  const fields = { service: provider.id, name, kind: "key" } as const;
  const key = piped ?? (await typedSecret(inv, printable(`${provider.name} API key`)));
  const ways = `Type it at a terminal, pipe it in, or set ${provider.keyVariables[0]}.`;
  if (!key) throw signInError(`No key was given. ${ways}`, loginLine(fields));
  const verdict = await tryKey(bareKey(key), provider, project);
  if (verdict.kind === "refused")
    throw signInError(
      `${provider.name} refused the key, so it was not stored. ${verdict.why}`,
      loginLine(fields),
    );
  const account = await saveAccount(fields, { key }, inv);
  return { account, doubt: verdict.kind === "unchecked" ? verdict.why : undefined };
}

async function signInTo(
  provider: Provider,
  name: string,
  chatgpt: boolean,
  inv: AuthInvocation,
  project: Project,
): Promise<Stored> {
  const inBrowser = async (at: Issuer) => ({
    account: await (await import("../../project/models/sign-in.ts")).signIn(
      provider,
      name,
      at,
      inv.terminal,
      project,
    ),
  });
  if (chatgpt) return inBrowser("chatgpt");
  const gateway = own(project.settings.providers, provider.id)?.oauth;
  if (!gateway && provider.id === "anthropic") inv.warn(NO_SUBSCRIPTION);
  const piped = pipedSecret(inv);
  return gateway && !piped ? inBrowser(gateway) : storeKey(provider, name, piped, inv, project);
}

function report({ account, doubt }: Stored, provider: Provider, project: Project): object {
  const { service, name, kind, identity, place } = account;
  const shadow = givenCredential(provider, {}, project);
  if (shadow) project.warn(`${shadow.source} is set, and comes before any stored account.`);
  const inUse = accountInUse(providerAccounts(project.env, service))?.name === name;
  const where = placeOf(account, project.env);
  const stored = doubt
    ? `The key for ${provider.name} is stored in ${where}, but could not be checked. ${doubt}`
    : `Signed in to ${provider.name}, and stored the account in ${where}.`;
  return {
    message: inUse ? stored : `${stored} There are several, so this one is used only once you select it.`,
    provider: service,
    account: name,
    kind,
    identity,
    store: place,
    checked: !doubt,
    next: inUse ? undefined : shellLine(["belay", "accounts", "select", service, name]),
  };
}

export async function login(inv: AuthInvocation, request: LoginRequest): Promise<object> {
  const { chatgpt = false } = request;
  const name = checkName(request.account ?? (chatgpt ? CHATGPT_ACCOUNT : DEFAULT_ACCOUNT));
  const project = await projectOf(inv);
  const word = request.provider ?? (chatgpt ? "openai" : await unnamedProvider(inv, project));
  const provider = providerNamed(word, project);
  if (chatgpt && provider.id !== "openai")
    throw new UsageError(`--chatgpt signs in to openai, not to ${word}.`);
  return report(await signInTo(provider, name, chatgpt, inv, project), provider, project);
}
