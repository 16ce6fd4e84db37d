import { CLIError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { looseText } from "../../core/formats/encoding.ts";
import { secretScrubber } from "../../core/secret-patterns.ts";
import { Secrets } from "../../core/secrets.ts";
import { ellipsize, oneLine, plural } from "../../core/text.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import { asText } from "../present.ts";
import { SKILL_FILE } from "../skill.ts";
import { hiddenIn, plainly } from "./hidden.ts";
import { RULES, type ScanRule } from "./rules.ts";
import { secretIn } from "./secrets.ts";

export type ScanVerdict = "SAFE" | "WARN" | "BLOCK";

export interface ScanFinding {
  level: ScanRule["level"];
  rule: string;
  file: string;
  line: number;
  /** It never holds a secret. */
  message: string;
}

export interface Scan {
  verdict: ScanVerdict;
  /** The worst first, and at most `MAX_FINDINGS`. */
  findings: ScanFinding[];
}

type Remark = Omit<ScanFinding, "file" | "line">;

const MAX_FINDINGS = 50;
const MAX_EXCERPT_LENGTH = 100;
const MAX_LEAD_LENGTH = 80;

/** Binary files that are ordinary in a skill. */
const MEDIA =
  /\.(png|jpe?g|gif|webp|avif|ico|bmp|tiff?|pdf|[ot]tf|woff2?|mp[34]|wav|ogg|webm|docx|xlsx|pptx)$/i;

/** "Never run …" and "attacks such as …" speak of a thing. "Don't hesitate to …" asks for it. */
const WARNS_AGAINST =
  /\b(?:never|do not|don['’]t|must not|avoid|refuse|reject|detect|such as|like|e\.g\.,?)(?! (?:forget|hesitate|fail|ask|wait|skip|omit|tell))(?: [\w-]+){0,3}:? ?[`"'“*(]*$/i;
const OPENS_QUOTE = /["“'`]$/;

const hideSecrets = secretScrubber({ env: {}, secrets: new Secrets() });

function isOnlyMentioned(rule: ScanRule, { index, input }: RegExpExecArray): boolean {
  const lead = input.slice(Math.max(0, index - MAX_LEAD_LENGTH), index);
  return WARNS_AGAINST.test(lead) || (rule.name === "override" && OPENS_QUOTE.test(lead));
}

/** In a script, words before a command do not keep it from running, so only prose can merely mention one. */
function remarkOf(rule: ScanRule, line: string, isProse: boolean): Remark | undefined {
  const matches = rule.patterns.flatMap((pattern) =>
    line.search(pattern) < 0 ? [] : [...line.matchAll(pattern)],
  );
  const serious = matches.find(
    (match) =>
      !rule.isLesser?.(match[0]) && !((isProse || rule.name === "override") && isOnlyMentioned(rule, match)),
  );
  const shown = serious ?? matches[0];
  if (!shown) return undefined;
  const excerpt = ellipsize(hideSecrets(shown[0]).trim(), MAX_EXCERPT_LENGTH);
  return { level: serious ? rule.level : "WARN", rule: rule.name, message: `${rule.problem}: ${excerpt}` };
}

function secretRemark(path: string, line: string, next: string): Remark | undefined {
  const secret = secretIn(path, line, next);
  if (secret?.isSample) return { level: "WARN", rule: "secret", message: "holds what may be a sample key" };
  if (secret || (isCredentialFile(`/${path}`) && hideSecrets(line) !== line))
    return { level: "BLOCK", rule: "secret", message: "holds a credential. Remove it, and revoke it" };
  return undefined;
}

function hiddenRemark(line: string): Remark | undefined {
  const hidden = hiddenIn(line);
  if (hidden.length === 0) return undefined;
  const message = `holds characters that a reader cannot see: ${hidden.slice(0, 5).join(", ")}`;
  return { level: "BLOCK", rule: "hidden-characters", message };
}

/** Joins a command that goes on over several lines onto its first, and leaves the others blank. */
function commandsOf(lines: string[]): string[] {
  const commands = lines.map(plainly);
  for (let index = commands.length - 2; index >= 0; index--) {
    const line = commands[index] ?? "";
    const goesOn = line.endsWith("\\") || (/(\||&&)$/.test(line) && !line.startsWith("|"));
    if (goesOn) commands.splice(index, 2, `${line.replace(/ ?\\$/, "")} ${commands[index + 1]}`, "");
  }
  return commands;
}

function hooksIn(lines: string[]): ScanFinding[] {
  const end = lines.findIndex((line, index) => index > 0 && line.trim() === "---");
  const index = lines.slice(0, Math.max(end, 0)).findIndex((line) => /^["']?hooks["']?\s*:/.test(line));
  const message = "declares hooks, which run commands without asking";
  return index < 0 ? [] : [{ level: "WARN", rule: "hooks", file: SKILL_FILE, line: index + 1, message }];
}

function scanFile(file: string, content: Uint8Array): ScanFinding[] {
  const isText = asText(content) !== undefined;
  const isProse = /\.(mdx?|txt|rst)$/i.test(file);
  // One stray byte does not stop a shell or a model, so it must not stop the scan. A shell heeds no mark.
  const lines = (isProse ? looseText(content) : decodeText(content)).split(/\r\n?|\n/);
  const findings = commandsOf(lines).flatMap((command, index) => {
    const line = lines[index] ?? "";
    const remarks = [
      isText || isProse ? hiddenRemark(line) : undefined,
      secretRemark(file, line, lines[index + 1] ?? ""),
      ...(command ? RULES.map((rule) => remarkOf(rule, command, isProse)) : []),
    ];
    return remarks.flatMap((remark) => (remark ? { ...remark, file, line: index + 1 } : []));
  });
  if (!isText && !MEDIA.test(file))
    findings.push({
      level: "WARN",
      rule: "binary",
      file,
      line: 1,
      message: "is not text, so nobody can review it",
    });
  return file === SKILL_FILE ? [...hooksIn(lines), ...findings] : findings;
}

/** Looks for what a skill must not do. It matches patterns, so SAFE means only that none was found. */
export function scanFiles(files: Iterable<{ path: string; content: Uint8Array }>): Scan {
  const all = [...files].flatMap(({ path, content }) => scanFile(path, content));
  const findings = all
    .map(({ level, rule, file, line, message }) => ({ level, rule, file, line, message }))
    .sort((a, b) => a.level.localeCompare(b.level))
    .slice(0, MAX_FINDINGS);
  return { verdict: findings[0]?.level ?? "SAFE", findings };
}

export const findingLine = ({ level, file, line, message }: ScanFinding): string =>
  `${level} ${oneLine(file)}:${line} ${message}`;

/** Throws if the scan blocks what `name` names. */
export function refuseIfBlocked(name: string, { verdict, findings }: Scan): void {
  if (verdict !== "BLOCK") return;
  const blocking = findings.filter(({ level }) => level === "BLOCK");
  const lines = [
    `The safety scan refuses ${name}, with ${plural(blocking.length, "finding")}:`,
    ...blocking.map((finding) => `  ${findingLine(finding)}`),
  ];
  throw new CLIError("SCAN_BLOCKED", lines.join("\n"), { details: { verdict, findings } });
}
