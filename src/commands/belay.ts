import { VERSION } from "../core/package.ts";
import type { SpecNode } from "../program/node.ts";
import { BuiltinSpec } from "../program/own-spec.ts";
import type { Program } from "../program/program.ts";
import { isPrompt } from "./agent/options.ts";
import { promptCommand } from "./agent/spec.ts";
import { HELP_GROUPS } from "./help-groups.ts";
import { RUN } from "./programs/run.ts";
import { verbsOf } from "./verbs.ts";

const ROOT = new BuiltinSpec({
  name: "belay",
  version: VERSION,
  description: "A coding agent, and the toolkit for the command lines it drives.",
  epilog: "Run 'belay COMMAND --help' for a command, and 'belay docs' for the manual.",
});

let verbs: SpecNode[] | undefined;

/** The verbs are made at first use, which `belay -p` can often do without. */
const TREE: SpecNode = Object.freeze({
  ...ROOT,
  get subcommands() {
    verbs ??= verbsOf(() => BELAY);
    return verbs;
  },
});

/** Belay's own command line. */
export const BELAY: Program = {
  head: "belay",
  spec: TREE,
  defaultLeaf: promptCommand(() => BELAY),
  isDefaultOperand: isPrompt,
  forwardingLeaf: RUN,
  terminalVerbs: { approvals: "inbox" },
  helpGroups: HELP_GROUPS,
  globals: [
    { long: "--trust", description: "trust this project's files for one run" },
    { long: "--session-id", type: "str", metavar: "ID", description: "start or continue this session" },
  ],
  // A client's model must not be able to give consent, or to read the person's conversations and memory.
  servedByDefault: false,
  impliesJson: (last) => last("--output")?.endsWith("json") || last("--json-schema") !== undefined,
};
