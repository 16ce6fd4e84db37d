// Binds a person's yes, in the host's question, to the version that the question shows.

import { isDeepStrictEqual } from "node:util";
import type { Context } from "../../core/context.ts";
import { printable, shellLine } from "../../core/text.ts";
import { literalWords } from "../../gate/shell/literal.ts";
import { textsOf } from "../../gate/shell/words.ts";
import { commandWords, type Program } from "../../program/program.ts";
import { type BelayCall, onlyDescribes, preparedCall } from "./calls.ts";

/** What to ask, and about which line. Without a line, none can be asked about. */
export interface BoundQuestion {
  reason: string;
  command?: string;
}

const valueGiven = ({ line }: BelayCall, flag: string) => {
  const joined = line.argv.findLast((word) => word.startsWith(`${flag}=`))?.slice(flag.length + 1);
  return joined ?? (line.argv.includes(flag) ? line.argv[line.argv.lastIndexOf(flag) + 1] : undefined);
};

/** The option with which a call that deploys names what it deploys. Undefined for any other call. */
function namingOption({ line }: BelayCall, belay: Program): "--commit" | "--version" | undefined {
  if (onlyDescribes(line)) return undefined;
  const verb = commandWords(belay, line.path).slice(1).join(" ");
  const has = (flag: string) => [...line.uses.keys()].some(({ long }) => long === flag);
  if (verb === "build") return has("--deploy") ? "--commit" : undefined;
  const isDeploying =
    verb === "deploy" || (verb === "teardown" && !has("--forget")) || has("--deploy") || has("--redeploy");
  return isDeploying && ["deploy", "teardown", "environment"].includes(line.path[1]?.name ?? "")
    ? "--version"
    : undefined;
}

function isExact(call: BelayCall, belay: Program): boolean {
  const option = namingOption(call, belay) ?? "";
  const form = option === "--commit" ? /^[\da-f]{7,64}$/ : /^\d+$/;
  return call.args.every(({ known }) => known) && form.test(valueGiven(call, option) ?? "");
}

/** For a line that confirms production. Undefined if it deploys nothing. */
export async function bindQuestion(
  command: string,
  calls: BelayCall[],
  belay: Program,
  site: Context,
): Promise<BoundQuestion | undefined> {
  const deploying = calls.filter((call) => namingOption(call, belay));
  const [first] = deploying;
  if (!first) return undefined;
  const prepared = await Promise.all(deploying.map((call) => preparedCall(call, belay, site)));
  const isAlone = isDeepStrictEqual(literalWords(command), ["belay", ...textsOf(first.args)]);
  const pinned = isAlone && prepared[0] ? shellLine(["belay", ...prepared[0].exact.argv]) : undefined;
  const exact = pinned ?? (deploying.every((call) => isExact(call, belay)) ? command : undefined);
  if (exact === undefined) {
    const reason =
      "Belay: this would confirm production for a version that the person has not seen. Run it by itself, without --confirm-production, show them what it prints, and then run its `retry` line.";
    return { reason };
  }
  const changes = prepared.flatMap((each) => each?.action.change ?? []);
  const heading =
    "Belay needs you to confirm this exact command, because it confirms a change to production:";
  return { reason: printable([heading, exact, ...changes].join("\n")), command: exact };
}
