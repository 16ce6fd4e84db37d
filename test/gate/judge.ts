import { BELAY } from "../../src/commands/belay.ts";
import { readableNames, realPath } from "../../src/core/files.ts";
import { worstEffect } from "../../src/gate/action.ts";
import { decide } from "../../src/gate/decide.ts";
import { parseRule } from "../../src/gate/rules.ts";
import { analyseShell } from "../../src/gate/shell/analyse.ts";
import { personOnlyTest } from "../../src/program/person-only.ts";

const isPersonOnly = personOnlyTest(BELAY);

/** A project that does not exist. Lines are only ever analysed, never run. */
export const NOWHERE = { project: "/nowhere/ada/shop", home: "/nowhere/ada" };

export function policyFor({
  mode = "auto",
  tier = "balanced",
  allow = [],
  ask = [],
  deny = [],
  place = NOWHERE,
} = {}) {
  const rules = { allow: allow.map(parseRule), ask: ask.map(parseRule), deny: deny.map(parseRule) };
  const { home, project } = place;
  const places = {
    home,
    project,
    scratch: ["/nowhere/tmp"],
    own: [`${home}/.config/belay`],
    resolve: realPath,
  };
  return { tier, agent: { mode, rules, places } };
}

export function shellAction(line, { project, home } = NOWHERE) {
  return {
    kind: "shell",
    tool: "Bash",
    line,
    parts: analyseShell(line, { cwd: project, home, namesIn: readableNames, isPersonOnly }),
  };
}

/** `answer` is the verdict, or `classify` or `production` for those kinds of question. */
export function answerOf(decision) {
  if (decision.needs === "production") return "production";
  return decision.classifiable ? "classify" : decision.verdict;
}

export function judge(line, options = {}) {
  const action = shellAction(line, options.place);
  const decision = decide(action, policyFor(options));
  return {
    effect: worstEffect(action.parts),
    answer: answerOf(decision),
    reason: decision.reason,
    blocks: action.parts.flatMap((part) => part.blocks.map(({ name }) => name)),
  };
}

/** The lines of a table, in which `⏎` is a line break `´` a backtick and `＄{` a `${`. */
export const lines = ({ raw: [text] }) =>
  text
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("＄", "$"))
    .filter(Boolean);
