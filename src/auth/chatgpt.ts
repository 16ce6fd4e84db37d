import { randomUUID } from "node:crypto";
import { readRecord } from "../core/formats/records.ts";
import type { Env, Terminal } from "../core/host.ts";
import { writeRecord } from "../core/write-file.ts";
import { STORE_VERSION, storeFile } from "./accounts.ts";
import { signInWithBrowser } from "./browser.ts";
import type { OAuthGrant } from "./oauth.ts";
import { signInError } from "./secret.ts";
import { type WriteContext, withStoreLock } from "./store.ts";

// OpenAI's flow for open-source apps: developers.openai.com/siwc/token-sharing-open-source

export const CHATGPT_ISSUER = "https://auth.openai.com";
const REGISTRATION_CLIENT = "dynamic_agent_client";
const PLAN_SCOPE = "chatgpt.tokens.use.direct";
const SCOPE = `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`;
const RESOURCE = "https://api.openai.com/v1";

/** None of it is secret. It outlives a logout, so that the next sign-in is not a second registration. */
interface Registrations {
  version: typeof STORE_VERSION;
  hostId: string;
  clients: { issuer: string; account: string; clientId: string }[];
}

const registrationsFile = (env: Env) => storeFile("chatgpt.json", env);

function readRegistrations(env: Env): Registrations {
  const stored = readRecord<Registrations>(registrationsFile(env), STORE_VERSION);
  return stored ?? { version: STORE_VERSION, hostId: `urn:uuid:${randomUUID()}`, clients: [] };
}

/** Stores the host's id if it is new, and any newly issued client. */
function register(context: WriteContext, ...clients: Registrations["clients"]): Promise<Registrations> {
  return withStoreLock(context, () => {
    const known = readRegistrations(context.env);
    const record = { ...known, clients: [...known.clients, ...clients] };
    writeRecord(registrationsFile(context.env), record);
    return record;
  });
}

export async function signInWithChatGpt(
  { issuer, account, retry }: { issuer: string; account: string; retry: string },
  terminal: Terminal,
  context: WriteContext,
): Promise<OAuthGrant> {
  const { hostId, clients } = await register(context);
  const issued = clients.findLast((each) => each.issuer === issuer && each.account === account)?.clientId;
  const request = {
    issuer,
    retry,
    scope: SCOPE,
    resource: RESOURCE,
    clientId: issued ?? REGISTRATION_CLIENT,
    registers: !issued,
    parameters: { ext_agent_host_id: hostId, ...(!issued && { agent_name_hint: "Belay" }) },
  };
  const grant = await signInWithBrowser(request, terminal, context);
  if (!issued) await register(context, { issuer, account, clientId: grant.client.clientId });
  if (!grant.scopes.includes(PLAN_SCOPE))
    throw signInError(
      "ChatGPT signed you in, but did not let Belay use your plan. Allow that, or use a key.",
      retry,
    );
  return grant;
}
