import { existsSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import type { Confinement } from "./confinement.ts";

// Toolchains write caches in the home folder. Commands must not change the real ones, whose code other projects run.

/** Each folder under the home folder, with the project files that say it will be wanted even if it is not there yet. */
const CACHES: Record<string, string[]> = {
  ".cache": ["."],
  ".npm": ["."],
  ".yarn/berry": [".yarnrc.yml"],
  ".local/share/pnpm/store": ["pnpm-lock.yaml"],
  ".bun/install/cache": ["bun.lock", "bun.lockb"],
  ".cargo": ["Cargo.toml"],
  "go/pkg": ["go.mod"],
  ".m2": ["pom.xml"],
  ".gradle": ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  ".ivy2": ["build.sbt"],
  ".sbt": ["build.sbt"],
  ".nuget": [],
  ".dotnet": [],
  ".bundle/cache": ["Gemfile"],
  ".hex": ["mix.exs"],
  ".pub-cache": ["pubspec.yaml"],
};

/** The caches that a variable can move, and that lose only time by starting empty. */
const MOVABLE = ["npm_config_cache", "YARN_CACHE_FOLDER", "GOCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR"];

function isMade(folder: string): boolean {
  try {
    makeFolder(folder);
    return true;
  } catch {
    return false;
  }
}

/** The folders of which the sandbox should have copies. None holds, or is in, one of the `real` paths. */
export function cacheFolders({ home, project }: Confinement, real: string[], env: Env): string[] {
  const wanted = Object.entries(CACHES).flatMap(([name, signs]) => {
    const folder = realPath((name === ".cache" && env.XDG_CACHE_HOME) || join(home, name));
    if (real.some((each) => isInside(each, folder) || isInside(folder, each))) return [];
    const isWanted = existsSync(folder) || signs.some((sign) => existsSync(join(project, sign)));
    return isWanted && isMade(folder) ? [folder] : [];
  });
  return [...new Set(wanted)];
}

/** Where the system makes no copies, these send what they can to the sandbox's temporary folder. */
export const movedCaches = (temp: string): Env =>
  Object.fromEntries(MOVABLE.map((name) => [name, join(temp, "caches", name.toLowerCase())]));
