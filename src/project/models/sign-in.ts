import type { Account } from "../../auth/accounts.ts";
import { signInWithBrowser } from "../../auth/browser.ts";
import { CHATGPT_ISSUER, signInWithChatGpt } from "../../auth/chatgpt.ts";
import type { OAuthGrant } from "../../auth/oauth.ts";
import { signInError } from "../../auth/secret.ts";
import { saveAccount } from "../../auth/store.ts";
import { configError } from "../../core/errors.ts";
import type { Terminal } from "../../core/host.ts";
import { isLoopback } from "../../core/http/proxy.ts";
import { httpUrl } from "../../core/http/request.ts";
import type { Provider } from "../../models/providers.ts";
import type { Project } from "../project.ts";
import type { ProviderSettings } from "../settings/shape.ts";
import { loginLine } from "./accounts.ts";
import { baseUrlOf } from "./connect.ts";

const DEFAULT_SCOPE = "openid email offline_access";

/** The user's own issuer and client, or OpenAI's. */
export type Issuer = NonNullable<ProviderSettings["oauth"]> | "chatgpt";

function checkIssuer(text: string, setting: string): string {
  const url = httpUrl(text.trim(), `"${setting}"`);
  if (url.protocol === "https:" || isLoopback(url.hostname)) return url.href;
  throw configError("settings", `"${setting}" must start with https://, because tokens travel to it.`);
}

/** Signs a person in through their browser, and stores the tokens under `name`. */
export async function signIn(
  provider: Provider,
  name: string,
  at: Issuer,
  terminal: Terminal | undefined,
  project: Project,
): Promise<Account> {
  const fields = { service: provider.id, name, kind: at === "chatgpt" ? at : "oauth" } as const;
  const retry = loginLine(fields);
  const issuer =
    at === "chatgpt"
      ? checkIssuer(project.settings.chatgpt?.issuer ?? CHATGPT_ISSUER, "chatgpt.issuer")
      : checkIssuer(at.issuer, `providers.${provider.id}.oauth.issuer`);
  const { origin } = baseUrlOf(provider, {}, project);
  if (!terminal) throw signInError("A browser sign-in needs a person at a terminal, and no --json.", retry);

  const { tokens, client, identity }: OAuthGrant =
    at === "chatgpt"
      ? await signInWithChatGpt({ issuer, account: name, retry }, terminal, project)
      : await signInWithBrowser({ scope: DEFAULT_SCOPE, ...at, issuer, retry }, terminal, project);
  return saveAccount({ ...fields, identity, client, origin }, tokens, project);
}
