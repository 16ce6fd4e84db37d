import { readFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_DOCUMENT_MIB } from "../../connectors/openapi/api.ts";
import type { TrustedDocument } from "../../connectors/openapi/program.ts";
import { digest } from "../../core/digest.ts";
import { amend, configError, messageOf, toCLIError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { checkoutOf, projectDataFolder } from "../../core/folders.ts";
import { download } from "../../core/http/download.ts";
import { writeWhole } from "../../core/write-file.ts";
import type { TrustedContext } from "../project.ts";

const copyIn = (folder: string, hash: string) => join(folder, "programs", `${hash}.openapi`);

async function downloadCopy(url: URL, where: string, site: TrustedContext): Promise<Buffer> {
  const bytes = await download(url, MAX_DOCUMENT_MIB * 2 ** 20, site).catch((error) => {
    const message = `${where}: ${messageOf(error)} If the document needs a login, save it and name the file.`;
    throw amend(toCLIError(error), { message });
  });
  if (!site.isEmbedded)
    writeWhole(copyIn(projectDataFolder(site.root, site.env), digest(bytes)), bytes, 0o600);
  return bytes;
}

/** The copy that was trusted under this name, which may be in any worktree's folder. */
function readCopy(name: string, site: TrustedContext): Buffer | undefined {
  const folders = checkoutOf(site).allFolders();
  const paths = site.trust
    .grantsFor(name)
    .flatMap(({ hash }) => folders.map((folder) => copyIn(folder, hash)));
  for (const path of paths) {
    const bytes = ifExists(() => readFileSync(path));
    if (bytes) return bytes;
  }
  return undefined;
}

/**
 * An API's description as it was when a person trusted it, or undefined until they have. Only trusting downloads it,
 * so its server cannot later send the credentials elsewhere, and an untrusted project makes no request.
 */
export async function pinnedDocument(
  address: string,
  where: string,
  site: TrustedContext,
): Promise<TrustedDocument | undefined> {
  const url = URL.parse(address);
  if (!url) throw configError(where, '"openapi" starts like a URL, but is not one.');
  // A login or a query may hold a secret.
  const name = `${url.origin}${url.pathname}`;
  const subject = url.search ? `${name}?${digest(url.search).slice(0, 12)}` : name;
  const bytes = site.trust.given === true ? await downloadCopy(url, where, site) : readCopy(subject, site);
  if (!site.trust.allows(subject, bytes ?? "") || !bytes) return undefined;
  return { path: name, url: name, bytes, hash: digest(bytes) };
}
