// What a snapshot leaves out. A restore leaves the same paths alone, since the archive says nothing of them.

import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import { anyGlobMatcher } from "../globs.ts";
import type { Mount } from "../virtual/mounts.ts";

export interface Omissions {
  /** Globs of the workspace's paths. */
  exclude: string[];
  /** Whether files such as `.env` are left out. */
  secretFiles: boolean;
}

export const NO_OMISSIONS: Omissions = { exclude: [], secretFiles: false };

export type OmissionReason = "excluded" | "secret";

/** One that starts with a slash is a whole path, and any other fits at any depth. */
function toGlobs(pattern: string): string[] {
  const bare = pattern.replace(/^\.?\/+|\/+$/g, "");
  if (!bare || bare.startsWith("!"))
    throw new UsageError(
      `Cannot exclude '${pattern}'. Give a path or a glob, such as /workspace/dist or '*.log'.`,
    );
  const glob = pattern.startsWith("/") ? bare : `**/${bare}`;
  return [glob, `${glob}/**`];
}

/** Says why a path within a mount is left out, if it is. */
export function omissionTest({ exclude, secretFiles }: Omissions, mount: Pick<Mount, "path" | "resource">) {
  const isExcluded = anyGlobMatcher(exclude.flatMap(toGlobs));
  const root = mount.resource.config?.root;
  // The mount may show a folder such as ~/.ssh under another name.
  const tops = typeof root === "string" ? [mount.path, root] : [mount.path];
  return (path: string, isFile: boolean): OmissionReason | undefined => {
    if (isExcluded(join(mount.path, path).slice(1))) return "excluded";
    return secretFiles && isFile && tops.some((top) => isCredentialFile(join(top, path)))
      ? "secret"
      : undefined;
  };
}
