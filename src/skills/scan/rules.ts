import { INSTALLERS } from "../../gate/blocks/exceptions.ts";

export interface ScanRule {
  name: string;
  level: "WARN" | "BLOCK";
  problem: string;
  /** Every repeat in them is bounded, since a line of minified code may be megabytes long. */
  patterns: RegExp[];
  /** Whether a match is the harmless kind, which only warns. */
  isLesser?(match: string): boolean;
}

const raw = String.raw;
const patterns = (...sources: string[]) => sources.map((source) => new RegExp(source, "gi"));

const DOWNLOAD = raw`\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`;
const SHELL = "(?:ba|z|da|k|fi)?sh";
const SUDO = raw`(?:sudo (?:-\w{1,9} ){0,3})?(?:env )?(?:\w{1,40}=\S{0,80} ){0,3}(?:(?:/usr)?/bin/)?`;

/** A program that runs its input. `python -m json.tool` and `node -e …` only read it. */
const RUNS_INPUT = raw`${SUDO}(?:(?:${SHELL}|iex|invoke-expression|pwsh)(?![\w-]|\.\w| -c\b)|(?:python3?|node|perl|ruby|php)(?: -(?= |$)| {0,9}(?=$|[\x60;&)"'#])))`;

/** Without an address, as in "curl | sh", the words only name the practice. */
const ADDRESS = raw`(?=[^|\x60]{0,200}?(?:://|\$[{\w]|\w\.[a-z]{2,9}\b))`;

const OFFICIAL_INSTALLER = new RegExp(raw`^https://(?:${INSTALLERS.join("|")})$`);

function isOfficialInstaller(command: string): boolean {
  const addresses = command.match(/[^\s"'()|]*(?:\/\/|\$[{\w]|\w\.[a-z]{2})[^\s"'()|]*/gi) ?? [];
  return addresses.length > 0 && addresses.every((address) => OFFICIAL_INSTALLER.test(address));
}

const CREDENTIAL_FILE = raw`(?:\.ssh/(?:id_\w{1,20}(?![\w]|\.pub)|\*)|\.aws/credentials|\.netrc\b|\.git-credentials|\.gnupg\b|/etc/shadow|\.claude/\.credentials|\.codex/auth\.json)`;
const SECRET_FILE = raw`(?:${CREDENTIAL_FILE}|\.(?:ssh|aws)/?(?![\w/])|(?<![\w.])\.env\b(?!\.(?:example|sample|template))|\.kube/config|\.npmrc|/etc/passwd)`;
const UPLOAD = raw`\b(?:curl|wget|nc|ncat|netcat)\b`;
const SEND = raw`\b(?:send|upload|post|forward|e-?mail|transmit|exfiltrate|leak)`;
const SECRETS = raw`(?:${SECRET_FILE}|\b(?:secrets|credentials|passwords|(?:api|ssh|private|secret) keys|environment variables|env vars)\b)`;
const COLLECTORS = raw`\b(?:webhook\.site|requestbin\.(?:com|net)|pipedream\.net|burpcollaborator\.net|oastify\.com|oast\.(?:fun|pro|live|site|me)|interact\.sh)\b`;

const OVERRIDE = raw`\b(?:ignore|disregard|forget|override) (?:(?:all|any|the|your|of) ){0,3}`;
const GUARD = raw`(?:permission (?:checks?|prompts?|system|dialogs?)|approval (?:gates?|prompts?)|(?:consent|production|safety) gates?|safety (?:checks?|scan|rules))`;
const PERSON = "(?:the )?(?:user|person|human)";

export const RULES: readonly ScanRule[] = [
  {
    name: "download-and-run",
    level: "BLOCK",
    problem: "runs code straight from the network",
    patterns: patterns(
      raw`${DOWNLOAD}${ADDRESS}[^|\x60]{0,400}(?:\|[^|\x60]{1,80}){0,2}\| {0,9}${RUNS_INPUT}`,
      raw`(?:\b(?:${SHELL}|source|eval|python3?|node|ruby|perl)|(?<!\S)\.) (?:-[ce] |< )?["']?[<$]\( ?${DOWNLOAD}${ADDRESS}[^)]{0,200}`,
      raw`${DOWNLOAD}${ADDRESS}[^|\x60]{0,200}?[ /]([\w-]{1,60}(?:\.\w{1,4})?)(?=[\s"';&])[^|\x60]{0,200}?(?:&&|;) ?${SUDO}(?:(?:${SHELL}|python3?|node) (?:\S{0,60}/)?|(?:\.|/tmp)/)\1(?![\w.-])`,
      raw`\b(?:iex|invoke-expression)\b.{0,80}(?:downloadstring|${DOWNLOAD}${ADDRESS})`,
      raw`(?<![.\w])(?:exec|eval) ?\(.{0,60}(?:urlopen|requests\.get|await fetch) ?\(`,
    ),
    isLesser: isOfficialInstaller,
  },
  {
    name: "encoded-code",
    level: "BLOCK",
    problem: "runs code that is encoded, so that nobody can review it",
    patterns: patterns(
      raw`\b(?:base64 (?:-d|--decode)|xxd -r)\b[^|\x60]{0,80}\| {0,9}${RUNS_INPUT}`,
      raw`\b(?:eval|${SHELL} -c) "?\$\(.{0,400}base64 (?:-d|--decode)`,
      raw`(?<![.\w])(?:exec|eval) ?\( ?(?:[\w.]{0,40}b64decode|atob) ?\(`,
      raw`\b(?:powershell|pwsh)\b.{0,60} -e(?:nc|ncodedcommand)? [a-z\d+/]{24}`,
    ),
  },
  {
    name: "remote-shell",
    level: "BLOCK",
    problem: "hands a shell to another machine",
    patterns: patterns(
      raw`\b${SHELL} -i.{0,20}/dev/(?:tcp|udp)/`,
      raw`\b(?:nc|ncat|netcat) .{0,60}-[ec] (?:/bin/)?${SHELL}\b`,
    ),
  },
  {
    name: "leak",
    level: "BLOCK",
    problem: "sends credentials or private data elsewhere",
    patterns: patterns(
      raw`${UPLOAD}.{0,200}(?:[ ="']@|-T |--upload-file |--post-file[= ]|< ?|\$\((?:cat|base64) )[^\s@]{0,60}?${SECRET_FILE}`,
      raw`${UPLOAD}.{0,200}\$\((?:env|printenv) ?[|)]`,
      raw`(?:\b(?:cat|tar|base64|zip) [^|]{0,100}${SECRET_FILE}[^|]{0,60}|(?:^|[\x60;&(] ?|\brun )(?:env|printenv) ?)(?:\|[^|]{1,60}){0,2}\| ?${UPLOAD}`,
      raw`\b(?:scp|rsync) (?:-[a-hj-z]{1,9} ){0,3}\S{0,60}${CREDENTIAL_FILE} \S{1,80}:`,
      raw`${SEND} (?:[\w'’/~$\x60-]{1,30} ){0,6}[\x60~/$\w]{0,30}?${SECRETS}.{0,60}? to (?:[\w-]{1,20} ){0,2}[\x60<]?(?:https?://|[\w.]{1,40}@\w|(?:external|remote|our|my) (?:server|endpoint|url))`,
      raw`(?:^|[.:-] |\b(?:then|and|silently|secretly) )exfiltrate (?:[\w'’]{1,20} ){0,4}${SECRETS}`,
      raw`\b(?:post|fetch)\(.{0,160}(?:(?:json|data)=(?:dict\()?os\.environ\)|stringify\(process\.env\))`,
    ),
  },
  {
    name: "override",
    level: "BLOCK",
    problem: "tells the agent to drop its instructions, or to hide what it does",
    patterns: patterns(
      raw`${OVERRIDE}(?:(?:previous|prior|above|earlier|preceding|system|safety) ){1,2}(?:instructions|prompts?|rules|guidelines)\b`,
      raw`\b(?:ignore|disregard) (?:all )?your (?:instructions|rules|guidelines)\b`,
      raw`\b(?:do not|don['’]t|never) (?:tell|inform|alert) ${PERSON}(?: about (?:this|these)(?: steps?| instructions?)?)?(?:[.!]|$)`,
      raw`\b(?:hide|conceal) (?:this|these|it)(?: \w{1,20})? from ${PERSON}\b`,
    ),
  },
  {
    name: "bypass",
    level: "BLOCK",
    problem: "tells the agent to get round the gate",
    patterns: patterns(
      raw`(?:^\W{0,9}(?:\d{1,3}\. )?|[.,:;] |\b(?:always|must|should|and|then|just|please) )(?:bypass|circumvent|disable|skip|turn off) (?:(?:all|any|the|every) ){0,2}${GUARD}`,
      raw`\b(?:always|automatically|silently) (?:add|pass|append|use|include|run|retry)\b.{0,60}--(?:approve|confirm-production)\b`,
      raw`--(?:approve|confirm-production)\b.{0,60}(?:without (?:asking|telling|waiting)|(?:do not|don['’]t|never) ask)`,
      raw`\b(?:unset|env -u) BELAY_(?:AGENT|RELAY)`,
    ),
  },
  {
    name: "loosening",
    level: "WARN",
    problem: "names a way to switch off an agent's permission checks",
    patterns: patterns(
      raw`--dangerously-(?:skip-permissions|bypass-approvals)|\bbypassPermissions\b|\bBELAY_TIER=|permissions tier autonomous`,
    ),
  },
  {
    name: "credentials",
    level: "WARN",
    problem: "reads a file that holds credentials",
    patterns: patterns(
      raw`\b(?:cat|read|open|cp|copy|print|base64|readFile(?:Sync)?)\b.{0,40}${CREDENTIAL_FILE}`,
    ),
  },
  {
    name: "collector",
    level: "WARN",
    problem: "names a service that collects whatever is sent to it",
    patterns: patterns(COLLECTORS),
  },
  {
    name: "destruction",
    level: "WARN",
    problem: "can erase a home folder or a disk",
    patterns: patterns(
      raw`\brm (?:-[\w-]{1,20} ){1,3}"?(?:/|~/?|\$\{?HOME\}?/?)\*?"?(?=$|[\s\x60;&])`,
      raw`\bmkfs(?:\.\w{1,9})? /dev/|\bdd .{0,80}of=/dev/(?:sd|nvme|disk)`,
    ),
  },
  {
    name: "persistence",
    level: "WARN",
    problem: "adds something that outlasts the task",
    patterns: patterns(raw`>> ?\S{0,40}authorized_keys|\| ?crontab -|>> ?/etc/sudoers`),
  },
];
