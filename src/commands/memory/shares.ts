import { copyToClipboard } from "../../core/clipboard.ts";
import type { Context } from "../../core/context.ts";
import { CLIError } from "../../core/errors.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { placeOf } from "../../project/place.ts";
import { createShare, listShares, readShare, type ShareOptions } from "../../run/shares.ts";
import { listSessions, sessionPath } from "../../sessions/places.ts";
import { listing } from "../listing.ts";

type Flags = Pick<ShareOptions, "title" | "description" | "format"> & {
  tag: readonly string[];
  copy: boolean;
};

export async function share(
  exchange: number,
  { tag: tags, copy, ...options }: Flags,
  inv: Context & Pick<CLIInvocation, "globals">,
): Promise<object> {
  const site = placeOf(inv);
  if (listSessions(site).length === 0)
    throw new CLIError("NOT_FOUND", "This project has no session to share.");
  const path = sessionPath(site, { id: inv.globals.sessionId, resume: true });
  const made = await createShare({ session: { path } }, site, { ...options, exchange, tags });
  const copied = copy ? await copyToClipboard(made.markdown, inv.env) : undefined;
  if (copied === false)
    inv.warn("Nothing was copied: that takes pbcopy, wl-copy, xclip or xsel, and a display.");
  const message = "Read it before you pass it on: scrubbing can miss a secret.";
  return { message, id: made.id, title: made.title, files: made.files, copied };
}

export function shares(wanted: string | undefined, inv: Context): object {
  const site = placeOf(inv);
  if (wanted !== undefined) {
    const found = readShare(site, wanted);
    return new IOResult({ stdout: found.markdown, data: found });
  }
  const items = listShares(site).map(({ id, created_at, title, tags }) => ({ id, created_at, title, tags }));
  return listing(items, "This project has no shares. Make one with 'belay memory share'.");
}
