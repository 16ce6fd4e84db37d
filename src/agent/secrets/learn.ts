import { learnAccounts, redactorFor } from "../../auth/surroundings.ts";
import { decodeText } from "../../core/files.ts";
import type { Redactor } from "../../core/redaction/redactor.ts";
import { MAX_FILE_BYTES } from "../../core/redaction/secret-files.ts";
import type { Secrets } from "../../core/secrets.ts";
import { type Action, filesOf } from "../../gate/action.ts";
import type { Agent } from "../agent.ts";
import { readWhole } from "../tools/read.ts";

/** One for each run, whose agents share their secrets. It is made at first use, which is after the first request. */
const redactors = new WeakMap<Secrets, { redactor: Redactor; accounts: Promise<void> }>();

function openedFor(agent: Agent) {
  const { secrets, policy } = agent;
  const opened = redactors.get(secrets) ?? {
    redactor: redactorFor(agent, [policy.agent.places.project]),
    accounts: learnAccounts(agent),
  };
  redactors.set(secrets, opened);
  return opened;
}

export const redactorOf = (agent: Agent): Redactor => openedFor(agent).redactor;

function pathsOf(action: Action | undefined): string[] {
  if (action?.kind === "command") return [...(action.paths ?? []), ...(action.reads ?? [])];
  if (action?.kind === "shell") return action.parts.flatMap(({ reads, writes }) => [...reads, ...writes]);
  return action ? filesOf(action).map(({ path }) => path) : [];
}

/** The text of a file in the agent's workspace, unless it is large or cannot be read. */
export async function smallText(path: string, { workspace }: Agent): Promise<string | undefined> {
  const stat = await workspace.stat(path).catch(() => undefined);
  if (stat?.kind !== "file" || stat.size > MAX_FILE_BYTES) return undefined;
  return readWhole(path, workspace).then(decodeText, () => undefined);
}

/** Catches up with the secrets around the agent, and with those in the files that an action names, wherever they are. */
export async function learnSecrets(agent: Agent, action?: Action): Promise<void> {
  const { redactor, accounts } = openedFor(agent);
  await accounts;
  redactor.files.glance();
  const named = pathsOf(action).flatMap((path) => [path, agent.policy.agent.places.resolve(path)]);
  for (const path of new Set(named.filter(redactor.isSecretFile))) {
    if (agent.workspace.isMounted) redactor.learnFile(path, (await smallText(path, agent)) ?? "");
    else redactor.files.addFile(path);
  }
}

function onlyReads(action: Action | undefined): boolean {
  if (action?.kind === "file") return action.effect !== "write";
  return (
    action?.kind === "shell" &&
    action.parts.length > 0 &&
    action.parts.every(({ effect, writes }) => effect === "read" && writes.length === 0)
  );
}

/** Every tool's output passes through here, before it goes to the model, the journal, a face or a hook. */
export async function redactOutput(text: string, agent: Agent, action?: Action): Promise<string> {
  const redactor = redactorOf(agent);
  // The quickest command may have written a secret file.
  if (!onlyReads(action)) redactor.files.look();
  await learnSecrets(agent, action);
  redactor.learnFilesQuotedIn(text, agent.workspace.cwd);
  return redactor.redactOutput(text);
}
