import { existsSync } from "node:fs";
import { join } from "node:path";
import { belayFolders } from "../../core/folders.ts";
import type { CustomRules } from "../../gate/policy.ts";
import type { Trust } from "../trust.ts";

/** The user's own block rules and exceptions, and the project's. Most runs have none, and load nothing for it. */
export async function loadCustomRules(
  trust: Trust,
  warn: (message: string) => void,
): Promise<CustomRules | undefined> {
  const personal = join(belayFolders(trust.env).config, "rules.d");
  const project = join(trust.root, ".claude/rules.d");
  if (!existsSync(personal) && !existsSync(project)) return undefined;
  return (await import("./block-rules.ts")).readCustomRules({ personal, project }, trust, warn);
}
