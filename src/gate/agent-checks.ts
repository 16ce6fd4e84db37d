import { resolve } from "node:path";
import type {
  Action,
  CommandAction,
  FileAction,
  FilesAction,
  LookupAction,
  ShellAction,
  ShellPart,
} from "./action.ts";
import { checkBlocks } from "./block-checks.ts";
import { modeAnswer, type Work } from "./modes.ts";
import {
  isInWorkspace,
  isProtected,
  isScratch,
  isSecret,
  isWithinFence,
  isWorkingFolder,
  withAliases,
} from "./paths.ts";
import { type AgentPolicy, allow, ask, type Decision, deny, strictest } from "./policy.ts";
import {
  allowsPath,
  matchesCommand,
  matchesName,
  matchesPath,
  matchesUrl,
  namesTool,
  type Rule,
} from "./rules.ts";

type RuleTest = (rule: Rule) => boolean;

/** A rule about paths holds for every tool that reads them, or every tool that writes them. */
const PATH_RULE_TOOLS = { read: ["Read"], write: ["Edit", "Write"] };

/** Cloud machines serve their credentials at link-local addresses. */
const LINK_LOCAL = /^(169\.254\.|\[fe80:|\[fd00:ec2:|\[::ffff:a9fe:|metadata\.google\.internal)/;

/** What the deny and ask rules say, if anything. */
function restriction({ rules }: AgentPolicy, applies: RuleTest): Decision | undefined {
  const denying = rules.deny.find(applies);
  if (denying) return deny(`the rule ${denying.text} denies it`);
  const asking = rules.ask.find(applies);
  return asking && ask(`the rule ${asking.text} asks first`);
}

/** An allow rule replaces only the mode's own answer, and never in plan mode. */
function permission(
  { mode, rules, readOnly, skill, narrowings = [] }: AgentPolicy,
  work: Work,
  applies: RuleTest,
  answer = modeAnswer(mode, work),
): Decision {
  const isAbout = ({ text, tool }: Rule) => applies({ text, tool });
  const exceeded = narrowings.find((listed) => listed.some(isAbout) && !listed.some(applies));
  if (exceeded) return deny(`this subagent may use only ${exceeded.map(({ text }) => text).join(", ")}`);
  const changes = work !== "read" && work !== "inspect";
  // Starting a subagent needs no place on a skill's list, since each of its calls is held to that list.
  const unlisted =
    changes && work !== "delegate" && skill && !skill.tools.some(applies)
      ? ask(`the skill ${skill.id} does not list it`)
      : undefined;
  const allowing = mode === "plan" ? undefined : rules.allow.find(applies);
  if (allowing) return unlisted ?? allow(`the rule ${allowing.text} allows it`);
  return strictest(readOnly && changes ? ask(readOnly) : answer, unlisted);
}

function ruleFor(tool: string, matches: (pattern: string) => boolean): RuleTest {
  return (rule) => namesTool(rule, tool) && (rule.pattern === undefined || matches(rule.pattern));
}

function pathRule(
  effect: FileAction["effect"],
  paths: string[],
  agent: AgentPolicy,
  tools: string[] = [],
  matches = matchesPath,
): RuleTest {
  return (rule) => {
    const { pattern } = rule;
    if (pattern === undefined) return tools.some((tool) => namesTool(rule, tool));
    if (!tools.includes(rule.tool) && !PATH_RULE_TOOLS[effect].some((name) => namesTool(rule, name)))
      return false;
    return paths.some((path) => matches(pattern, path, agent.places));
  };
}

/** Whatever stands against touching a path, under its own name or the one that it leads to. */
function guardPath(
  effect: FileAction["effect"],
  given: string,
  agent: AgentPolicy,
  tools?: string[],
): Decision {
  const { places } = agent;
  const path = resolve(given);
  const real = places.resolve(given);
  const names = (real === path ? [path] : [path, real]).flatMap((name) => withAliases(name, places));
  const writing = effect === "write";
  return strictest(
    allow("nothing guards this path"),
    restriction(agent, pathRule(effect, names, agent, tools)),
    names.some((name) => isSecret(name, places)) ? ask(`${path} may hold secrets`) : undefined,
    writing && names.some((name) => isProtected(name, places)) ? ask(`${path} is protected`) : undefined,
    agent.fenced?.includes(effect) && !isWithinFence(real, places)
      ? deny(`${real} is outside the project, and the settings keep the agent inside`)
      : undefined,
    writing && !isInWorkspace(real, places) ? ask(`${real} is outside the project`) : undefined,
  );
}

/** A quick test, which follows no link, of whether anything may stand against changing a path in the project. */
export function mayBeGuarded(path: string, isFolder: boolean, agent: AgentPolicy): boolean {
  const names = withAliases(path, agent.places);
  // A folder is known by what could be in it: one called `.env` is a Python environment.
  const isGuarded = (name: string) => isProtected(isFolder ? `${name}/-` : name, agent.places);
  const isRuled = (effect: FileAction["effect"]) =>
    restriction(agent, pathRule(effect, names, agent)) !== undefined;
  return names.some(isGuarded) || isRuled("write") || isRuled("read");
}

function checkFile(action: FileAction, agent: AgentPolicy): Decision {
  const { tool, standsFor = [], effect, path, inLine, managed } = action;
  const tools = [tool, ...standsFor];
  if (inLine && agent.mode !== "plan") return guardPath(effect, path, agent);
  const names = withAliases(agent.places.resolve(path), agent.places);
  const applies = pathRule(effect, names, agent, tools);
  const work = effect === "read" ? "read" : "edit";
  const guard = managed ? restriction(agent, applies) : guardPath(effect, path, agent, tools);
  return strictest(permission(agent, work, pathRule(effect, names, agent, tools, allowsPath)), guard);
}

function checkLookup(action: LookupAction, agent: AgentPolicy): Decision {
  const { tool, url, skill, subagent, inWorktree } = action;
  const applies = ruleFor(tool, (pattern) =>
    url ? matchesUrl(pattern, url) : matchesName(pattern, skill ?? subagent),
  );
  const linkLocal = url !== undefined && LINK_LOCAL.test(new URL(url).hostname);
  const starting = inWorktree ? "edit" : "delegate";
  return strictest(
    permission(agent, subagent ? starting : "read", applies),
    restriction(agent, applies),
    linkLocal ? ask("a link-local address may serve this machine's credentials") : undefined,
    action.carriesSecret ? ask("it would send a secret") : undefined,
  );
}

function checkCommand(action: CommandAction, agent: AgentPolicy): Decision {
  const { tool, aliases = [], line, effect, effectIsUnverified, reads = [] } = action;
  const tests = [tool, ...aliases].map((name) => ruleFor(name, (pattern) => matchesCommand(pattern, line)));
  const applies: RuleTest = (rule) => tests.some((test) => test(rule));
  const work = effect === "read" && !effectIsUnverified ? "read" : "custom";
  const guards = reads.map((path) => guardPath("read", path, agent));
  return strictest(permission(agent, work, applies), restriction(agent, applies), ...guards);
}

const namesOf = (paths: string[], { places }: AgentPolicy) => [
  ...new Set(paths.flatMap((path) => [resolve(path), ...withAliases(places.resolve(path), places)])),
];

/** Nothing says what a build tool or an unknown command does to the files that it is given, or what a link is for. */
function namesProtected({ effect, routine, gist, reads, scripts }: ShellPart, agent: AgentPolicy): boolean {
  if (effect !== "unknown" && routine !== "runner" && !gist.startsWith("ln ")) return false;
  const given = reads.filter((path) => !scripts.includes(path));
  return namesOf(given, agent).some((path) => isProtected(path, agent.places));
}

function staysInside(
  { folders, reads, writes, scripts, redirects }: ShellPart,
  { places }: AgentPolicy,
): boolean {
  const inProject = (path: string) => isWorkingFolder(places.resolve(path), places);
  return (
    [...folders, ...scripts].every(inProject) &&
    reads.every((path) => isInWorkspace(places.resolve(path), places)) &&
    writes.every(
      (path) => inProject(path) || (redirects.includes(path) && isScratch(places.resolve(path), places)),
    )
  );
}

/** A rule that holds back Edit or Write altogether is not to be got round with `sed -i`. */
function restrictsEditing({ rules }: AgentPolicy): boolean {
  const isAboutEditing = (rule: Rule) => PATH_RULE_TOOLS.write.some((tool) => namesTool(rule, tool));
  return [...rules.deny, ...rules.ask].some((rule) => rule.pattern === undefined && isAboutEditing(rule));
}

function workOf(part: ShellPart, agent: AgentPolicy): Work {
  if (part.effect === "read") return "inspect";
  const edits = part.routine === "files" || part.redirects.length > 0;
  const isRoutine =
    part.routine && !part.loses && staysInside(part, agent) && !(edits && restrictsEditing(agent));
  return isRoutine ? "routine" : "shell";
}

/** The mode's answer for a command, given where it would run. */
function commandAnswer(part: ShellPart, work: Work, agent: AgentPolicy): Decision {
  const answer = modeAnswer(agent.mode, work);
  if (answer.verdict === "deny" || agent.mode === "bypassPermissions") return answer;
  const isConfined = agent.isConfined?.() ?? false;
  if (part.runsProject && agent.isUntrusted && !isConfined)
    return ask(
      "it may run the code of a project that is not trusted, with no sandbox ('belay trust' trusts it)",
    );
  if (answer.verdict === "allow") return answer;
  if (part.loses) return { ...answer, reason: `it discards ${part.loses}, of which no copy is kept` };
  return answer.classifiable && isConfined ? allow("auto mode allows what the sandbox confines") : answer;
}

/** Whether an allow rule's pattern vouches for all that a part does. */
function covers(pattern: string, part: ShellPart, agent: AgentPolicy): boolean {
  const [typed = ""] = part.spellings;
  // `ls` is no pattern for a program called `ls.sh`.
  const program = /^[\w-]+(?=(:\*)?$)/.exec(pattern)?.[0];
  if (part.doubt || !matchesCommand(program ? `${program} *` : pattern, typed)) return false;
  // Allowing a command does not allow sending its output over a file, unless that edit is allowed too.
  return part.redirects.every(
    (path) => checkFile({ kind: "file", tool: "Edit", effect: "write", path }, agent).verdict === "allow",
  );
}

function partPermission(tool: string, part: ShellPart, agent: AgentPolicy): Decision {
  const allowing = ruleFor(tool, (pattern) => covers(pattern, part, agent));
  const work = workOf(part, agent);
  if (!namesProtected(part, agent))
    return permission(agent, work, allowing, commandAnswer(part, work, agent));
  const decision = permission(agent, "shell", allowing);
  return decision.verdict === "ask" ? ask(`${part.words[0] ?? "it"} is given a protected file`) : decision;
}

function checkPart(tool: string, part: ShellPart, agent: AgentPolicy): Decision {
  const restricting = ruleFor(tool, (pattern) =>
    part.spellings.some((each) => matchesCommand(pattern, each)),
  );
  return strictest(
    partPermission(tool, part, agent),
    restriction(agent, restricting),
    guardPaths(part, agent),
    part.exposes ? ask(part.exposes) : undefined,
    part.doubt === "unparsed" ? ask("the line cannot be parsed") : undefined,
    part.claims && ask("only a person can give that consent", part.claims),
  );
}

function guardPaths({ reads, writes, lists }: ShellPart, agent: AgentPolicy): Decision | undefined {
  const guards = [
    ...reads.map((path) => guardPath("read", path, agent)),
    ...writes.map((path) => guardPath("write", path, agent)),
    // That a secret file exists is no secret, so only the rules speak here.
    lists.length ? restriction(agent, pathRule("read", namesOf(lists, agent), agent)) : undefined,
  ];
  return guards.reduce((worst, next) => (worst ? strictest(worst, next) : next));
}

/** A program does not say which of its paths it writes, so any of a writing command's may be. */
function guardProgram({ effect, paths = [] }: CommandAction, agent: AgentPolicy): (Decision | undefined)[] {
  const written = effect === "read" ? [] : namesOf(paths, agent);
  const guarded = written.find((path) => isProtected(path, agent.places));
  return [
    ...paths.map((path) => guardPath("read", path, agent)),
    restriction(agent, pathRule("write", written, agent)),
    guarded ? ask(`${guarded} is protected`) : undefined,
  ];
}

function checkShell({ tool, line, parts, commands = [] }: ShellAction, agent: AgentPolicy): Decision {
  // The parts that change something come first, since their reasons are the ones worth giving.
  const ordered = parts.toSorted((a, b) => Number(a.effect === "read") - Number(b.effect === "read"));
  const [first = allow("the line runs nothing"), ...others] = ordered.map((part) =>
    checkPart(tool, part, agent),
  );
  // A rule such as Bash(curl * | sh) is about the line, not any one part.
  const wholeLine = ruleFor(tool, (pattern) => matchesCommand(pattern, line.trim()));
  const programs = commands.flatMap((command) => guardProgram(command, agent));
  return strictest(first, ...others, ...programs, restriction(agent, wholeLine));
}

function checkByKind(action: Exclude<Action, FilesAction>, agent: AgentPolicy): Decision {
  if (action.kind === "file") return checkFile(action, agent);
  if (action.kind === "lookup") return checkLookup(action, agent);
  if (action.kind === "command") return checkCommand(action, agent);
  return checkShell(action, agent);
}

/** What the mode, the rules and the guarded paths say about an action of the agent's. */
export function checkAgent(action: Action, agent: AgentPolicy): Decision {
  if (action.kind === "files") {
    const [first = allow("it changes no file"), ...others] = action.files.map((file) =>
      checkAgent(file, agent),
    );
    return strictest(first, ...others);
  }
  const decision = checkByKind(action, agent);
  const blocked = checkBlocks(action, agent);
  return blocked ? strictest(blocked, decision) : decision;
}
