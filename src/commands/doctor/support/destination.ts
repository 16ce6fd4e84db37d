import { join } from "node:path";
import type { Context } from "../../../core/context.ts";
import { CLIError, configError } from "../../../core/errors.ts";
import { belayFolders } from "../../../core/folders.ts";
import type { Env } from "../../../core/host.ts";
import { withoutScheme } from "../../../core/http/headers.ts";
import { sendRequest } from "../../../core/http/request.ts";
import { VERSION } from "../../../core/package.ts";
import { substitute } from "../../../core/variables.ts";
import { writeRecord } from "../../../core/write-file.ts";
import { openUserSettings } from "../../../project/settings/user.ts";

/** One thing that support receives. It is a stored format too, in the outbox. */
export interface SupportDocument {
  version: 1;
  /** The same on every attempt, so that a receiver can drop a repeat. */
  id: string;
  kind: "message" | "session" | "report";
  createdAt: string;
  belay: string;
}

export interface SupportDestination {
  /** The webhook's origin, since its path is often its password, or else the outbox's folder. */
  recipient: string;
  isOutbox: boolean;
  /** Resolves to the file, if it went to the outbox. */
  deliver(document: SupportDocument): Promise<string | undefined>;
}

export const supportFolder = (env: Env): string => join(belayFolders(env).data, "support");

function outbox(env: Env): SupportDestination {
  const folder = join(supportFolder(env), "outbox");
  return {
    recipient: folder,
    isOutbox: true,
    async deliver(document) {
      const path = join(folder, `${document.kind}-${document.id}.json`);
      writeRecord(path, document);
      return path;
    },
  };
}

/** A redirect is not followed, since it would take the evidence to an address that nobody approved. */
function webhook(url: URL, given: Record<string, string>, { env, signal }: Context): SupportDestination {
  return {
    recipient: url.origin,
    isOutbox: false,
    async deliver(document) {
      const headers = {
        "user-agent": `belay/${VERSION}`,
        ...given,
        "content-type": "application/json",
        "idempotency-key": document.id,
      };
      const body = JSON.stringify(document);
      const { status, discard } = await sendRequest({ url, method: "POST", headers, body, env, signal });
      discard();
      if (status < 300) return undefined;
      const code = status === 401 || status === 403 ? "UNAUTHENTICATED" : "UPSTREAM_ERROR";
      const problem = `${url.origin} answered the ${document.kind} with HTTP ${status}.`;
      throw new CLIError(code, problem, { details: { status } });
    },
  };
}

/** Only the user's own settings are read. Even a trusted project must not choose who gets their sessions. */
export function openDestination(context: Context): SupportDestination {
  const { file, settings } = openUserSettings(context.env);
  if (!settings.support) return outbox(context.env);
  const where = `${file}: support`;
  const filled = substitute(settings.support, context.env, where);
  const address = filled.url.trim();
  const headers = Object.entries(filled.headers ?? {}).map(([name, value]) => [name, value.trim()] as const);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw configError(where, '"url" must start with http:// or https://.');
  const url = new URL(address);
  if (url.href !== `${url.origin}/`) context.secrets.add(address);
  for (const [, value] of headers) context.secrets.add(withoutScheme(value));
  return webhook(url, Object.fromEntries(headers), context);
}
