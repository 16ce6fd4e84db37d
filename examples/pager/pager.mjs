#!/usr/bin/env node
// An offline incident pager. One tree serves every account: which one is a matter of config.

import { CLIError, CLISpec, Operand, Option, runCli } from "belay";
import * as z from "zod";

const configModel = z.object({ account: z.enum(["engineering", "support"]) });

// Ids come from outside, and in a Map even `__proto__` is only a key.
const INCIDENTS = {
  engineering: new Map([
    ["INC-2", { state: "open", summary: "Builds queue for an hour" }],
    ["INC-1", { state: "open", summary: "Database replica lags" }],
  ]),
  support: new Map([["INC-1", { state: "open", summary: "Sign-in emails are late" }]]),
};

function find(account, id) {
  const incident = INCIDENTS[account].get(id);
  if (!incident) throw new CLIError("NOT_FOUND", `There is no incident '${id}' in ${account}.`);
  return incident;
}

const Command = CLISpec.under({ configModel });

const list = new Command({
  name: "list",
  description: "List incidents",
  rest: new Operand({ name: "INCIDENT_ID", type: "str", description: "only these incidents" }),
  options: [
    new Option({
      long: "--state",
      type: "str",
      choices: ["open", "acknowledged"],
      description: "only this state",
    }),
  ],
  fn({ config, texts, flags }) {
    const ids = texts.length ? texts : [...INCIDENTS[config.account].keys()];
    const incidents = ids.toSorted().map((id) => ({ id, ...find(config.account, id) }));
    return incidents.filter(({ state }) => !flags.state || state === flags.state);
  },
});

const ack = new Command({
  name: "ack",
  description: "Acknowledge an incident",
  write: true,
  positional: [
    new Operand({ name: "INCIDENT_ID", type: "str", required: true, description: "as list shows it" }),
  ],
  options: [
    new Option({ long: "--by", type: "str", metavar: "NAME", required: true, description: "who takes it" }),
  ],
  fn({ config, texts: [id], flags }) {
    Object.assign(find(config.account, id), { state: "acknowledged", acknowledgedBy: flags.by });
    return { acknowledged: id, by: flags.by };
  },
});

export const PAGER = new CLISpec({
  name: "pager",
  version: "1.0.0",
  description: "See and acknowledge incidents",
  configModel,
  subcommands: [list, ack],
});

await runCli(PAGER);
