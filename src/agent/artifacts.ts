import { newHash } from "../core/digest.ts";
import { isInside } from "../core/folders.ts";
import type { Action } from "../gate/action.ts";
import type { Agent } from "./agent.ts";

/** The files whose content decides what an action does: the scripts that it runs, and what a program is given. */
function artifactsOf(action: Action): string[] {
  if (action.kind === "command") return action.paths ?? [];
  if (action.kind !== "shell") return [];
  return [
    ...(action.commands ?? []).flatMap(artifactsOf),
    ...action.parts.flatMap((part) => (part.claims ? [...part.scripts, ...part.reads] : part.scripts)),
  ];
}

/** A folder may be huge, so its files count by size and time. */
async function describeFolder(
  folder: string,
  { workspace, policy }: Agent,
  signal: AbortSignal,
): Promise<string> {
  const paths: string[] = [];
  await workspace.listFiles(folder, (path) => paths.push(path) > 0, signal);
  // Parking writes to Belay's own folders, which may be inside this one.
  const relevant = paths.filter((path) => !policy.agent.places.own.some((own) => isInside(path, own))).sort();
  return JSON.stringify(await Promise.all(relevant.map(async (path) => [path, await workspace.stat(path)])));
}

/** Changes when any artifact of the action does, so that a yes is not carried over to another build. */
export async function hashArtifacts(action: Action, agent: Agent, signal: AbortSignal): Promise<string> {
  const hash = newHash();
  for (const path of new Set(artifactsOf(action))) {
    // What a sandbox hides, the action cannot read either.
    const kind = (await agent.workspace.stat(path).catch(() => undefined))?.kind;
    hash.update(`\0${path}\0${kind}\0`);
    if (kind === "directory") hash.update(await describeFolder(path, agent, signal));
    if (kind === "file") for await (const chunk of agent.workspace.read(path)) hash.update(chunk);
  }
  return hash.digest("hex");
}
