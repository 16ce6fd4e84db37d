import { statSync } from "node:fs";
import { join } from "node:path";
import { CLIError, messageOf } from "../../core/errors.ts";
import { ifExists, readText } from "../../core/files.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { writeWhole } from "../../core/write-file.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import { IOResult } from "../../program/invocation.ts";
import { checksumOf, type SkillBundle } from "../../skills/bundle.ts";
import { toDocument } from "../../skills/document.ts";
import { changesBetween, digestsOf, Installs } from "../../skills/installs.ts";
import {
  findingLine,
  refuseIfBlocked,
  type Scan,
  type ScanVerdict,
  scanFiles,
} from "../../skills/scan/scan.ts";
import { SKILL_FILE } from "../../skills/skill.ts";
import type { OfferedSkill } from "../../skills/sources/offer.ts";
import { parseSource, withOffers } from "../../skills/sources/source.ts";
import { listing } from "../listing.ts";
import { report } from "./plan.ts";

import { onlySkill, type SkillsInvocation, sourceNamed } from "./target.ts";

const WORST_FIRST: ScanVerdict[] = ["BLOCK", "WARN"];

const scanLines = (id: string, { verdict, findings }: Scan) => [
  `${id}: ${verdict}`,
  ...findings.map((finding) => `  ${findingLine(finding)}`),
];

/** Among many skills, one that cannot be read is a finding, so that the others are still scanned. */
async function scanOffer({ id, open }: OfferedSkill, isAlone: boolean): Promise<Scan & { id: string }> {
  try {
    return { id, ...scanFiles((await open()).files) };
  } catch (error) {
    if (isAlone) throw error;
    const message = `cannot be read: ${messageOf(error)}`;
    return {
      id,
      verdict: "BLOCK",
      findings: [{ level: "BLOCK", rule: "malformed", file: SKILL_FILE, line: 1, message }],
    };
  }
}

export async function scan(word: string, inv: SkillsInvocation): Promise<IOResult> {
  const scans = await withOffers(await sourceNamed(word, inv), {}, inv, async (offers) => {
    const done = [];
    for (const offer of offers) done.push(await scanOffer(offer, offers.length === 1));
    return done;
  });
  const verdict = WORST_FIRST.find((worst) => scans.some((each) => each.verdict === worst)) ?? "SAFE";
  const items = scans.flatMap(({ id, findings }) => findings.map((finding) => ({ id, ...finding })));
  const data = { verdict, scanned: scans.length, ...listing(items, "The scan found nothing.") };
  return report(
    scans.flatMap((each) => scanLines(each.id, each)),
    data,
    verdict === "BLOCK" ? 1 : 0,
  );
}

/** An export or a registry's copy carries its own checksum, which is checked as it is read. */
export async function verify(word: string, inv: SkillsInvocation): Promise<IOResult> {
  const source = await sourceNamed(word, inv);
  const bundle = await onlySkill(source, inv);
  const { id } = bundle.skill;
  const install = source.kind === "disk" ? new Installs(inv.env).find(source.path) : undefined;
  const changes = install ? changesBetween(install.files, digestsOf(bundle.files)) : [];
  if (changes.length) {
    const lines = changes.map(({ path, change }) => `  ${path} was ${change}`);
    throw new CLIError("CHECKSUM_MISMATCH", [`${id} is not as it was installed:`, ...lines].join("\n"), {
      details: { changes },
    });
  }
  const scanned = scanFiles(bundle.files);
  refuseIfBlocked(id, scanned);
  const checksum = checksumOf(bundle);
  const from = install && parseSource(install.source, inv).shown;
  const message = from
    ? `It is as it was installed from ${from}.`
    : "It is well formed, and matches any checksum that it carries.";
  return report([...scanLines(id, scanned), `${message} Checksum: ${checksum}`], {
    id,
    checksum,
    source: from,
    ...scanned,
    message,
  });
}

function checkWritable(path: string): void {
  const text = readText(path);
  const old = text && parseJson(text);
  if (text && !(isObject(old) && "exportedAt" in old && "files" in old))
    throw new CLIError(
      "ALREADY_EXISTS",
      `${path} exists, and is not an exported skill. Choose another --out.`,
    );
}

/** An export is made to be passed on, and the agent can read one that lies in the project. */
function withoutCredentials({ skill, files }: SkillBundle, inv: SkillsInvocation): SkillBundle {
  const secret = files.filter(({ path }) => isCredentialFile(`/${path}`));
  for (const { path } of secret) inv.warn(`${path} may hold credentials, so it is left out.`);
  return { skill, files: files.filter((file) => !secret.includes(file)) };
}

export async function exportSkill(
  word: string,
  out: string | undefined,
  inv: SkillsInvocation,
): Promise<object> {
  const bundle = withoutCredentials(await onlySkill(await sourceNamed(word, inv), inv), inv);
  for (const finding of scanFiles(bundle.files).findings) inv.warn(findingLine(finding));
  const document = { exportedAt: new Date().toISOString(), ...toDocument(bundle) };
  const text = `${JSON.stringify(document, null, 2)}\n`;
  if (out === "-") return new IOResult({ stdout: text, data: document });
  const { name, checksum } = document;
  const place = out ?? inv.cwd;
  const isFolder = place.endsWith("/") || ifExists(() => statSync(place).isDirectory());
  const path = isFolder ? join(place, `${name}.skill.json`) : place;
  checkWritable(path);
  writeWhole(path, text);
  return { id: name, path, checksum, files: bundle.files.length };
}
