import { lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { homeFolder } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { worstEffect } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import { type Decision, deny, type Places, type Policy } from "../../gate/policy.ts";
import { isOffered } from "../../gate/rules.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { Where } from "../../gate/shell/scope.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { personOnlyTest } from "../../program/person-only.ts";
import type { Program } from "../../program/program.ts";
import { namesIn } from "../../workspace/host.ts";
import type { PolicyFlags } from "./options.ts";
import { policyFor } from "./policy.ts";

type Invocation = CLIInvocation<PolicyFlags & { file?: string }>;

function fileText(file: string, inv: Invocation): string {
  const text = file === "-" ? decodeText(inv.stdin ?? new Uint8Array()) : readConfigText(file);
  if (text === undefined) throw new UsageError(`--file: there is no file ${file}.`);
  if (text.includes("\0")) throw new UsageError("Standard input is not UTF-8 text (UTF-16, perhaps).");
  return text;
}

function linesOf(inv: Invocation, line: string | undefined): string[] {
  const { file } = inv.flags;
  if (file === undefined && line?.trim()) return [line];
  if (file === undefined || line !== undefined) {
    throw new UsageError(
      "Give either one line in quotes, as in: belay permissions check 'git status', or --file FILE.",
    );
  }
  return fileText(file, inv)
    .split(/\r\n?|\n/)
    .filter((each) => each.trim());
}

/** Nothing runs between two lines, so what the file system said for one holds for the next. */
function remembering<Answer>(lookUp: (path: string) => Answer): (path: string) => Answer {
  const answers = new Map<string, Answer>();
  return (path) => {
    const answer = answers.get(path) ?? lookUp(path);
    answers.set(path, answer);
    return answer;
  };
}

function isMissing(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}

/** Most words of a line name no file. Following one of those costs two thrown errors for each missing folder. */
function quickly(follow: Places["resolve"]): Places["resolve"] {
  const resolve: Places["resolve"] = remembering((path) =>
    !path.includes("/..") && isMissing(path) ? join(resolve(dirname(path)), basename(path)) : follow(path),
  );
  return resolve;
}

function explain(command: string, where: Where, policy: Policy, settled: Decision | undefined) {
  const parts = analyseShell(command, where);
  const decision = settled ?? decide({ kind: "shell", tool: "Bash", line: command, parts }, policy);
  const classified = decision.verdict === "ask" && decision.classifiable;
  return {
    command,
    effect: worstEffect(parts),
    decision: decision.verdict,
    reason: classified ? `${decision.reason}, so the classifier would be asked` : decision.reason,
  };
}

export async function check(inv: Invocation, line: string | undefined, belay: Program): Promise<object[]> {
  const lines = linesOf(inv, line);
  const { project, policy, allowedTools } = await policyFor(inv);
  const { places } = policy.agent;
  const agent = { ...policy.agent, places: { ...places, resolve: quickly(places.resolve) } };
  const where = {
    cwd: project.cwd,
    home: homeFolder(inv.env),
    namesIn: remembering(namesIn),
    isPersonOnly: personOnlyTest(belay),
  };
  const settled = isOffered(allowedTools, "Bash") ? undefined : deny("--allowed-tools leaves out Bash");
  return lines.map((each) => explain(each, where, { ...policy, agent }, settled));
}
