import { randomBytes } from "node:crypto";
import { basename, join } from "node:path";
import { CLIError, messageOf, UsageError } from "../../core/errors.ts";
import { realPath, storedNames } from "../../core/files.ts";
import { checkoutOf, homeFolder } from "../../core/folders.ts";
import { damagedError, readRecord } from "../../core/formats/records.ts";
import { withLock } from "../../core/lock.ts";
import { ellipsize, oneLine, plural } from "../../core/text.ts";
import { writeRecord, writeWhole } from "../../core/write-file.ts";
import type { MemoryContext } from "../context.ts";
import { cleanExchange, textCleaner } from "./clean.ts";
import type { Exchange } from "./exchange.ts";
import { RENDERINGS, type Rendering, type ShareFormat } from "./formats.ts";
import { renderHtml } from "./html.ts";
import { escapeMarkdown, renderMarkdown } from "./markdown.ts";
import { SHARE_VERSION, type Share } from "./share.ts";
import { renderSvg } from "./svg.ts";

const MAX_TITLE_LENGTH = 200;
const MAX_DEFAULT_TITLE_LENGTH = 70;
const MAX_DESCRIPTION_LENGTH = 1000;

const RENDERERS = { md: renderMarkdown, html: renderHtml, svg: renderSvg };

export interface ShareOptions {
  /** 1, the default, is the latest. */
  exchange?: number;
  /** Default: the start of the prompt. */
  title?: string;
  description?: string;
  tags?: readonly string[];
  /** Default `all`. The JSON is always written. */
  format?: ShareFormat;
}

export interface ShareSource {
  sessionId: string;
  /** Oldest first. */
  exchanges: Exchange[];
}

export interface StoredShare extends Share {
  /** Absolute paths. */
  files: { json: string } & Partial<Record<Rendering, string>>;
  markdown: string;
}

export const sharesFolder = ({ root, env }: MemoryContext): string =>
  checkoutOf({ root, env }).sharedFolder("shares");

function pick(exchanges: Exchange[], number: number): Exchange {
  if (exchanges.length === 0) throw new CLIError("NOT_FOUND", "This session has no exchange to share yet.");
  const exchange = exchanges[exchanges.length - number];
  if (exchange) return exchange;
  throw new UsageError(
    `There is no exchange ${number}: this session has ${plural(exchanges.length, "exchange")}, and 1 is the latest.`,
  );
}

function draftShare(
  site: MemoryContext,
  { sessionId, exchanges }: ShareSource,
  options: ShareOptions,
): Share {
  const { title = "", description = "", tags = [], format = "all" } = options;
  const chosen = pick(exchanges, options.exchange ?? 1);
  const clean = textCleaner(site);
  const line = (text: string, length = MAX_TITLE_LENGTH) => ellipsize(oneLine(clean(text)), length);
  const id = randomBytes(4).toString("hex");
  const renderings = format === "all" ? RENDERINGS : [format];
  return {
    version: SHARE_VERSION,
    id,
    created_at: new Date().toISOString(),
    session_id: sessionId,
    // A home folder is named after its user.
    project: site.root === realPath(homeFolder(site.env)) ? "~" : line(basename(site.root)),
    model: line(chosen.origin.model),
    provider: line(chosen.origin.provider),
    title: line(title) || line(chosen.user, MAX_DEFAULT_TITLE_LENGTH) || "Untitled",
    description: line(description, MAX_DESCRIPTION_LENGTH),
    tags: [...new Set(tags.map((tag) => line(tag)).filter(Boolean))],
    exports: Object.fromEntries(renderings.map((rendering) => [rendering, `${id}.${rendering}`])),
    exchange: cleanExchange(chosen, clean),
  };
}

const renderingsOf = ({ exports }: Share) => RENDERINGS.filter((rendering) => exports[rendering]);

function located(share: Share, site: MemoryContext): StoredShare {
  const pathOf = (extension: string) => join(sharesFolder(site), `${share.id}.${extension}`);
  const rendered = Object.fromEntries(renderingsOf(share).map((each) => [each, pathOf(each)]));
  return { ...share, files: { json: pathOf("json"), ...rendered }, markdown: renderMarkdown(share) };
}

function readStored(path: string): Share[] {
  const share = readRecord<Share>(path, SHARE_VERSION);
  if (!share) return [];
  if (share.created_at && share.exports && share.exchange && typeof share.title === "string") return [share];
  throw damagedError(path);
}

function pathsStartingWith(prefix: string, site: MemoryContext): string[] {
  const folder = sharesFolder(site);
  return storedNames(folder)
    .filter((name) => /^[\da-f]{8}\.json$/.test(name) && name.startsWith(prefix))
    .map((name) => join(folder, name));
}

/** Newest first. One that cannot be read is left out, with a warning. */
export function listShares(site: MemoryContext): Share[] {
  const shares = pathsStartingWith("", site).flatMap((path) => {
    try {
      return readStored(path);
    } catch (error) {
      site.warn(messageOf(error));
      return [];
    }
  });
  return shares.sort((a, b) => b.created_at.localeCompare(a.created_at));
}

/** The start of an id will do. */
export function readShare(site: MemoryContext, id: string): StoredShare {
  const paths = pathsStartingWith(id.toLowerCase(), site);
  if (paths.length > 1) throw new UsageError(`'${id}' starts several shares' ids. Give more of it.`);
  const [share] = paths.flatMap(readStored);
  if (!share) throw new CLIError("NOT_FOUND", `This project has no share '${id}'.`);
  return located(share, site);
}

function indexLine(share: Share): string {
  const file = `${share.id}.${renderingsOf(share)[0] ?? "json"}`;
  return `- [${file}](${file}) — ${escapeMarkdown(share.title)} (${share.created_at.slice(0, 10)})\n`;
}

export async function writeShare(
  site: MemoryContext,
  source: ShareSource,
  options: ShareOptions,
): Promise<StoredShare> {
  const share = draftShare(site, source, options);
  const folder = sharesFolder(site);
  await withLock(join(folder, ".lock"), site.signal, () => {
    for (const rendering of renderingsOf(share))
      writeWhole(join(folder, `${share.id}.${rendering}`), RENDERERS[rendering](share));
    // The record goes last, so that a share that is listed is whole.
    writeRecord(join(folder, `${share.id}.json`), share);
    writeWhole(join(folder, "SHARES.md"), `# Shares\n\n${listShares(site).map(indexLine).join("")}`);
  });
  return located(share, site);
}
