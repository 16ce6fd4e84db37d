import { isInside } from "../core/folders.ts";
import type { Action, CommandAction, FileAction, LookupAction, ShellPart } from "./action.ts";
import { modeAnswer, type Work } from "./modes.ts";
import { isInWorkspace, isProtected, isSecret } from "./paths.ts";
import { type AgentPolicy, allow, ask, type Decision, deny, strictest } from "./policy.ts";
import { matchesCommand, matchesPath, matchesUrl, namesTool, type Rule } from "./rules.ts";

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
function permission({ mode, rules }: AgentPolicy, work: Work, applies: RuleTest): Decision {
  const allowing = mode === "plan" ? undefined : rules.allow.find(applies);
  return allowing ? allow(`the rule ${allowing.text} allows it`) : modeAnswer(mode, work);
}

function ruleFor(tool: string, matches: (pattern: string) => boolean): RuleTest {
  return (rule) => namesTool(rule, tool) && (rule.pattern === undefined || matches(rule.pattern));
}

function pathRule(
  effect: FileAction["effect"],
  paths: string[],
  agent: AgentPolicy,
  tool?: string,
): RuleTest {
  return (rule) => {
    const { pattern } = rule;
    if (pattern === undefined) return tool !== undefined && namesTool(rule, tool);
    if (rule.tool !== tool && !PATH_RULE_TOOLS[effect].some((name) => namesTool(rule, name))) return false;
    return paths.some((path) => matchesPath(pattern, path, agent.places));
  };
}

/** Whatever stands against touching a path, under its own name or the one that it leads to. */
function guardPath(effect: FileAction["effect"], path: string, agent: AgentPolicy, tool?: string): Decision {
  const { places } = agent;
  const real = places.resolve(path);
  const names = [path, real];
  const writing = effect === "write";
  return strictest(
    allow("nothing guards this path"),
    restriction(agent, pathRule(effect, names, agent, tool)),
    names.some((name) => isSecret(name, places)) ? ask(`${path} may hold secrets`) : undefined,
    writing && names.some((name) => isProtected(name, places)) ? ask(`${path} is protected`) : undefined,
    writing && !isInWorkspace(real, places) ? ask(`${real} is outside the project`) : undefined,
  );
}

function checkFile({ tool, effect, path }: FileAction, agent: AgentPolicy): Decision {
  const allowing = pathRule(effect, [agent.places.resolve(path)], agent, tool);
  const work = effect === "read" ? "read" : "edit";
  return strictest(permission(agent, work, allowing), guardPath(effect, path, agent, tool));
}

function checkLookup({ tool, url, subagent }: LookupAction, agent: AgentPolicy): Decision {
  const applies = ruleFor(tool, (pattern) => (url ? matchesUrl(pattern, url) : pattern === subagent));
  const linkLocal = url !== undefined && LINK_LOCAL.test(new URL(url).hostname);
  return strictest(
    permission(agent, subagent ? "delegate" : "read", applies),
    restriction(agent, applies),
    linkLocal ? ask("a link-local address may serve this machine's credentials") : undefined,
  );
}

function checkCommand({ tool, line, effect, claimed }: CommandAction, agent: AgentPolicy): Decision {
  const applies = ruleFor(tool, (pattern) => matchesCommand(pattern, line));
  const work = effect === "read" && !claimed ? "read" : "custom";
  return strictest(permission(agent, work, applies), restriction(agent, applies));
}

function workOf(part: ShellPart, { places }: AgentPolicy): Work {
  if (part.effect === "read") return "inspect";
  const inProject = part.folders.every((folder) => isInside(places.resolve(folder), places.project));
  return part.routine && inProject ? "routine" : "shell";
}

function checkPart(tool: string, part: ShellPart, agent: AgentPolicy): Decision {
  const [typed = ""] = part.spellings;
  // Allowing a command does not allow sending its output over a file, unless that edit is allowed too.
  const mayEdit = (path: string) => checkFile({ kind: "file", tool: "Edit", effect: "write", path }, agent);
  const allowing = ruleFor(tool, (pattern) => {
    return (
      matchesCommand(pattern, typed) && part.redirects.every((path) => mayEdit(path).verdict === "allow")
    );
  });
  const restricting = ruleFor(tool, (pattern) =>
    part.spellings.some((each) => matchesCommand(pattern, each)),
  );
  return strictest(
    permission(agent, workOf(part, agent), allowing),
    restriction(agent, restricting),
    ...part.reads.map((path) => guardPath("read", path, agent)),
    ...part.writes.map((path) => guardPath("write", path, agent)),
    part.claims && ask("only a person can give that consent", part.claims),
  );
}

/** What the mode, the rules and the guarded paths say about an action of the agent's. */
export function checkAgent(action: Action, agent: AgentPolicy): Decision {
  if (action.kind === "file") return checkFile(action, agent);
  if (action.kind === "lookup") return checkLookup(action, agent);
  if (action.kind === "command") return checkCommand(action, agent);
  const { tool, line, parts } = action;
  const [first = allow("the line runs nothing"), ...others] = parts.map((part) =>
    checkPart(tool, part, agent),
  );
  // A rule such as Bash(curl * | sh) is about the line, not any one part.
  const wholeLine = ruleFor(tool, (pattern) => matchesCommand(pattern, line.trim()));
  return strictest(first, ...others, restriction(agent, wholeLine));
}
