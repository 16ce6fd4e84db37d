import { type Account, accountInUse, DEFAULT_ACCOUNT, placeOf, readAccounts } from "../../auth/accounts.ts";
import { readSecret, signInError } from "../../auth/secret.ts";
import { CLIError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { shellLine } from "../../core/text.ts";
import type { Provider } from "../../models/providers.ts";
import type { Credential } from "../../models/wires/wire.ts";
import type { Project } from "../project.ts";

/** Gives the credential to send now, refreshing it if need be. */
type CredentialSource = () => Promise<Credential>;

export interface FoundCredential {
  /** The provider, as it must be called with this credential. */
  provider: Provider;
  source: string;
  /** Absent for a flag or a variable. */
  account?: Account;
  /** Reads the secret, for use at this URL. */
  open(url: URL): Promise<CredentialSource>;
}

/** Apart from `default`, so that signing in with ChatGPT never replaces a stored key. */
export const CHATGPT_ACCOUNT = "chatgpt";

/** The name under which a provider's accounts are stored. OpenAI's two wires share theirs. */
export const serviceOf = ({ id }: Provider): string => (id === "openai-responses" ? "openai" : id);

export const hasOwnAccounts = (provider: Provider): boolean =>
  provider.wire !== "embedded" && provider.id === serviceOf(provider);

/** Every provider's accounts, or one's. Those of toolkit programs are their own to show. */
export function providerAccounts(env: Env, service?: string): Account[] {
  return readAccounts(env).filter(
    (account) =>
      !["program", "mcp", "delivery"].includes(account.kind) &&
      (service === undefined || account.service === service),
  );
}

export function firstSignedIn(providers: Provider[], env: Env): Provider | undefined {
  const services = providerAccounts(env).map(({ service }) => service);
  return providers.find((provider) => services.includes(serviceOf(provider)));
}

/** The command that signs this account in. */
export function loginLine({ service, name, kind }: Pick<Account, "service" | "name" | "kind">): string {
  const chatgpt = kind === "chatgpt";
  const account = name === (chatgpt ? CHATGPT_ACCOUNT : DEFAULT_ACCOUNT) ? [] : ["--account", name];
  return shellLine(["belay", "login", service, ...(chatgpt ? ["--chatgpt"] : []), ...account]);
}

export function accountRequired(accounts: Account[], advice: string): CLIError {
  const list = accounts.map(({ service, name }) => `${service} ${name}`).join(", ");
  return new CLIError("ACCOUNT_REQUIRED", `There are several accounts: ${list}. ${advice}`, {
    agent: "Do not choose. Ask the person which account they mean.",
    details: { accounts: accounts.map(({ service, name }) => ({ provider: service, account: name })) },
  });
}

/** A ChatGPT plan is served on one wire, takes no output limit, and lacks the older side models. */
function onChatGptPlan(provider: Provider): Provider {
  const omits = [...(provider.omits ?? []), "max_output_tokens"];
  return { ...provider, wire: "responses", hasFixedWire: true, omits, sideModel: undefined };
}

async function open(account: Account, source: string, url: URL, project: Project): Promise<CredentialSource> {
  const retry = loginLine(account);
  if (account.kind === "key") {
    const { key } = await readSecret<{ key: string }>(account, project, retry);
    return async () => ({ kind: "key", value: key, source });
  }
  if (url.origin !== account.origin) {
    const problem = `The account '${account.name}' was signed in for ${account.origin}`;
    throw signInError(
      `${problem}, so its token is not sent to ${url.origin}. Set a key for that server.`,
      retry,
    );
  }
  const { openTokens } = await import("../../auth/tokens.ts");
  const accessToken = await openTokens(account, project, retry);
  return async () => ({ kind: "token", value: await accessToken(), source });
}

function noBrowserSignIn(service: string): CLIError {
  if (service === "openai")
    return signInError("--openai needs a ChatGPT sign-in, and there is none.", "belay --openai-login");
  const problem =
    "--oauth needs a sign-in at your own gateway, and there is none. See 'belay docs credentials'.";
  return signInError(problem, "belay --login");
}

/** The account that this provider uses. If `isForced`, only a browser sign-in will do. */
export function storedCredential(
  provider: Provider,
  isForced: boolean,
  project: Project,
): FoundCredential | undefined {
  const service = serviceOf(provider);
  const accounts = providerAccounts(project.env, service).filter(({ client }) => client || !isForced);
  if (accounts.length === 0 && isForced) throw noBrowserSignIn(service);
  if (accounts.length === 0) return undefined;
  const account = accountInUse(accounts);
  if (!account)
    throw accountRequired(accounts, `Choose the one to charge with: belay accounts select ${service} NAME`);
  const source = `the account '${account.name}' in ${placeOf(account, project.env)}`;
  return {
    provider: account.kind === "chatgpt" ? onChatGptPlan(provider) : provider,
    source,
    account,
    open: (url) => open(account, source, url, project),
  };
}
