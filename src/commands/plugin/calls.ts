import { resolve } from "node:path";
import { untilAborted } from "../../core/abort.ts";
import type { Context } from "../../core/context.ts";
import { homeFolder } from "../../core/folders.ts";
import type { Effect, ShellPart } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import { isBelay } from "../../gate/shell/claims.ts";
import { essenceOf } from "../../gate/shell/part.ts";
import { type ShellWord, textsOf } from "../../gate/shell/words.ts";
import { SILENT } from "../../program/caller.ts";
import { effectOf, isGroup, type SpecNode } from "../../program/node.ts";
import { personOnlyTest } from "../../program/person-only.ts";
import { type Prepared, prepare } from "../../program/prepare.ts";
import type { Program } from "../../program/program.ts";
import { type ParsedCommand, scan } from "../../program/scan.ts";

/** Finding an effect may load a program or reach a remote, and a hook that times out has no say. */
const PATIENCE_MS = 5000;

/** One use of `belay` in a shell line. */
export interface BelayCall {
  args: ShellWord[];
  cwd: string;
  line: ParsedCommand;
}

export function callsIn(
  text: string,
  belay: Program,
  site: Context,
): { parts: ShellPart[]; calls: BelayCall[] } {
  const calls: BelayCall[] = [];
  function collect(head: string, words: ShellWord[], folders: string[]): boolean {
    const [name = "", ...given] = essenceOf([head, ...textsOf(words)]);
    if (isBelay(name)) {
      const line = scan(belay, given);
      const cwd = resolve(folders.at(-1) ?? site.cwd, line.globals.cwd ?? "");
      calls.push({ args: words.slice(words.length - given.length), cwd, line });
    }
    return false;
  }
  const where = { cwd: site.cwd, home: homeFolder(site.env), isPersonOnly: personOnlyTest(belay) };
  const parts = analyseShell(text, { ...where, isInstalledRead: collect });
  return { parts, calls };
}

export const leafOf = ({ path }: ParsedCommand): SpecNode => path.at(-1) as SpecNode;

/** Whether it only prints help or the like, whichever command it names. */
export const onlyDescribes = ({ globals }: ParsedCommand): boolean =>
  globals.help || globals.version || globals.schema;

/** Whether it is `run`, `exec` or a prompt. These do whatever their words say, so their own effect tells nothing. */
export function runsOthers(line: ParsedCommand, belay: Program): boolean {
  const leaf = leafOf(line);
  if (onlyDescribes(line)) return false;
  if (leaf === belay.forwardingLeaf) return line.operands.length > 0;
  return leaf === belay.defaultLeaf || line.path[1]?.name === "exec";
}

/** Undefined if the line cannot be checked. */
function check(program: Program, line: ParsedCommand, site: Context): Promise<Prepared | undefined> {
  const prepared = prepare(program, line, { ...site, readPipedInput: () => "none", reporter: () => SILENT });
  return untilAborted(prepared, site.signal).catch(() => undefined);
}

const siteOf = ({ cwd }: BelayCall, outer: Context): Context => ({
  ...outer,
  cwd,
  signal: AbortSignal.any([outer.signal, AbortSignal.timeout(PATIENCE_MS)]),
});

/** What one of Belay's own commands would do. */
export const preparedCall = (
  call: BelayCall,
  belay: Program,
  outer: Context,
): Promise<Prepared | undefined> => check(belay, call.line, siteOf(call, outer));

/** The effect that the gate will be told. For a line that cannot be checked, it is the one that its leaf declares. */
async function effectOfLine(program: Program, line: ParsedCommand, site: Context): Promise<Effect> {
  if (onlyDescribes(line) || isGroup(leafOf(line))) return "read";
  return (await check(program, line, site))?.action.effect ?? effectOf(leafOf(line));
}

async function forwardedEffect({ operands }: ParsedCommand, site: Context): Promise<Effect | "unknown"> {
  const [head = "", ...argv] = operands.map(({ word }) => word);
  const { installedTree } = await import("./installed.ts");
  const program = await installedTree(head, site);
  return program ? effectOfLine(program, scan(program, argv), site) : "unknown";
}

export async function effectOfCall(
  call: BelayCall,
  belay: Program,
  outer: Context,
): Promise<Effect | "unknown"> {
  const { line } = call;
  const site = siteOf(call, outer);
  if (!runsOthers(line, belay)) return effectOfLine(belay, line, site);
  if (leafOf(line) !== belay.forwardingLeaf) return "unknown";
  return untilAborted(forwardedEffect(line, site), site.signal).catch(() => "unknown");
}
