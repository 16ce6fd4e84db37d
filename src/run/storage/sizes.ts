// How much Belay stores, by project and by kind.

import { basename, join } from "node:path";
import { readablePaths } from "../../core/files.ts";
import { belayFolders } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { bytesHeld } from "../../core/storage/usage.ts";
import { historyFinder, type KnownCheckout, knownCheckouts, STORE_FOLDER } from "./projects.ts";

type ProjectKind = "sessions" | "memory" | "checkpoints" | "workspace" | "other";

/** By name in a checkout's folder. */
const KIND_OF: Record<string, ProjectKind> = {
  sessions: "sessions",
  "prompts.jsonl": "sessions",
  memory: "memory",
  shares: "memory",
  [STORE_FOLDER]: "checkpoints",
  workspace: "workspace",
  workspaces: "workspace",
};

interface CheckoutSize {
  /** The path where it was last seen, or failing that `name`. */
  path: string;
  /** Of its folder in `projects/`. */
  name: string;
  /** For a linked worktree, its main checkout's path. */
  worktreeOf?: string;
  missing: boolean;
  bytes: number;
  kinds: Record<ProjectKind, number>;
}

export interface StorageSizes {
  bytes: number;
  /** Largest first. */
  checkouts: CheckoutSize[];
  /** What belongs to no project. */
  shared: Record<string, number>;
}

export const labelOf = ({ root, name }: KnownCheckout): string => root ?? name;

export const totalOf = (sizes: number[]): number => sizes.reduce((sum, size) => sum + size, 0);

function kindsOf({ folder }: KnownCheckout, histories: string[]): CheckoutSize["kinds"] {
  const kinds = { sessions: 0, memory: 0, checkpoints: 0, workspace: 0, other: 0 };
  for (const path of readablePaths(folder))
    kinds[own(KIND_OF, basename(path)) ?? "other"] += bytesHeld([path]);
  kinds.checkpoints += bytesHeld(histories);
  return kinds;
}

function sharedSizes(env: Env): StorageSizes["shared"] {
  const { data, cache } = belayFolders(env);
  const artifacts = join(data, "operations", "artifacts");
  const models = join(cache, "models");
  const named = {
    memory: [join(data, "user-memory")],
    artifacts: [artifacts],
    operations: readablePaths(join(data, "operations")).filter((path) => path !== artifacts),
    deployments: [join(data, "deployments")],
    caches: readablePaths(cache).filter((path) => path !== models),
    models: [models],
    addons: [join(data, "addons")],
  };
  const counted = [
    cache,
    ...["projects", "file-history", "operations"].map((name) => join(data, name)),
    ...Object.values(named).flat(),
  ];
  const other = readablePaths(data).filter((path) => !counted.includes(path));
  return Object.fromEntries(
    Object.entries({ ...named, other }).map(([kind, paths]) => [kind, bytesHeld(paths)]),
  );
}

export function measureStorage(env: Env): StorageSizes {
  const known = knownCheckouts(env);
  const historiesOf = historyFinder(env);
  const checkouts = known.map((checkout): CheckoutSize => {
    const { name, project, isMissing } = checkout;
    const kinds = kindsOf(checkout, historiesOf(checkout));
    const main = known.find((each) => each.name === project && project !== name);
    const bytes = totalOf(Object.values(kinds));
    return {
      path: labelOf(checkout),
      name,
      worktreeOf: main && labelOf(main),
      missing: isMissing,
      bytes,
      kinds,
    };
  });
  const shared = sharedSizes(env);
  return {
    bytes: totalOf([...checkouts.map(({ bytes }) => bytes), ...Object.values(shared)]),
    checkouts: checkouts.sort((a, b) => b.bytes - a.bytes),
    shared,
  };
}
