import { readAccounts } from "../../../auth/accounts.ts";
import { readSecret } from "../../../auth/secret.ts";
import { addCredentials } from "../../../connectors/tool-json/credentials.ts";
import { openInstalled } from "../../../connectors/tool-json/installed.ts";
import { ToolStore } from "../../../connectors/tool-json/store.ts";
import { boundText } from "../../../core/bounded-output.ts";
import type { Context } from "../../../core/context.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import { withoutScheme } from "../../../core/http/headers.ts";
import { MIB } from "../../../core/limits.ts";
import { looksSecret } from "../../../core/secrets.ts";
import { cleanFields, textCleaner } from "../../../memory/shares/clean.ts";
import { hideClusterSecrets } from "../../../operations/variables.ts";
import { hideProviderKeys } from "../../../project/models/credentials.ts";
import { providerTableOf } from "../../../project/models/providers.ts";
import { placeOf } from "../../../project/place.ts";
import { openProject } from "../../../project/project.ts";
import { readTranscript } from "../../../run/sessions.ts";
import type { TranscriptMessage } from "../../../sessions/transcript.ts";

const MAX_TEXT_BYTES = 20_000;
const MAX_SESSION_BYTES = 4 * MIB;

async function addProviderSecrets(context: Context): Promise<void> {
  const table = providerTableOf(await openProject({ ...placeOf(context), warn() {} }, false));
  hideProviderKeys(table, context);
  for (const [name, value] of table.providers.flatMap(({ headers = {} }) => Object.entries(headers)))
    if (looksSecret(name)) context.secrets.add(withoutScheme(value));
}

async function addStoredSecrets(context: Context): Promise<void> {
  await Promise.allSettled(readAccounts(context.env).map((account) => readSecret(account, context)));
}

async function addToolSecrets({ env, secrets }: Context): Promise<void> {
  const store = new ToolStore(env);
  const tools = await Promise.allSettled(store.entries().map((entry) => openInstalled(entry, store)));
  for (const tool of tools)
    if (tool.status === "fulfilled") addCredentials(tool.value.definition, env, secrets);
}

/**
 * Makes the credentials that Belay can reach known, so that they are masked whatever their shape. People ask for
 * support when something is broken, so a store that cannot be read is passed over.
 */
export async function learnSecrets(context: Context): Promise<void> {
  hideClusterSecrets(context.env, context.secrets);
  await Promise.allSettled([addProviderSecrets(context), addStoredSecrets(context), addToolSecrets(context)]);
}

/** A copy without credentials, or paths that name the user. Text is cut only after that, or half a secret could stay. */
export function masked(fields: object, context: Context): JsonObject {
  const clean = textCleaner(placeOf(context));
  return cleanFields({ ...fields }, (text) => boundText(clean(text), MAX_TEXT_BYTES));
}

/** Nothing can mask what a picture shows. */
function withoutImages({ content, results, ...message }: TranscriptMessage): object {
  return {
    ...message,
    content: content.map((part) => (part.type === "image" ? { type: "image" } : part)),
    results: results?.map(({ callId, text, isError }) => ({ callId, text, isError })),
  };
}

/** As much of a session's end as fits, masked. Without an id, it is the latest. */
export function sessionEvidence(context: Context, id: string | undefined) {
  const transcript = readTranscript(placeOf(context), id);
  const messages: JsonObject[] = [];
  let bytes = 0;
  for (const message of transcript.messages.toReversed()) {
    const clean = masked(withoutImages(message), context);
    bytes += Buffer.byteLength(JSON.stringify(clean));
    if (bytes > MAX_SESSION_BYTES) break;
    messages.push(clean);
  }
  // The title is left out, because it is a prompt that was cut before it was masked.
  const { createdAt, updatedAt } = transcript;
  const omittedMessages = transcript.messages.length - messages.length;
  return { id: transcript.id, createdAt, updatedAt, omittedMessages, messages: messages.reverse() };
}
