import type { Core } from "./core.ts";
import { describeMount } from "./mounts.ts";

/** A request must not grow with the catalogue. */
const MAX_NAMED = 20;

function some(names: string[]): string {
  return [...names.slice(0, MAX_NAMED), ...(names.length > MAX_NAMED ? ["and more"] : [])].join(", ");
}

/** What a model needs to know before its first line. */
export function describeWorkspace({ mounts, installs }: Core): string {
  const mounted = mounts.map(describeMount).map(({ path, kind, mode }) => `${path} (${kind}, ${mode})`);
  const programs =
    installs.size > 0 &&
    `Installed programs, already signed in: ${some([...installs.keys()])}. \`man\` lists them, and \`man NAME VERB\` explains one. To change a record on a mount, give its id to a program, then read it again.`;
  return [
    "This is a virtual workspace, with no host and no network. It has tools such as grep, find, sed, awk, jq, a read-only git and python3 with only its standard library, but no node.",
    `Mounts: ${some(mounted.sort())}.`,
    programs,
  ]
    .filter(Boolean)
    .join(" ");
}
