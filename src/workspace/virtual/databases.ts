import { clients } from "../resources/remote/resource.ts";
import { DatabaseResource } from "../resources/sql/resource.ts";
import type { Mount } from "./mounts.ts";

/** What installs `sql`, if any of these is a database. */
export function sqlInstall(mounts: readonly Mount[]) {
  const databases = mounts.flatMap(({ path, mode, resource }) =>
    resource instanceof DatabaseResource
      ? [
          {
            path,
            mode,
            kind: resource.kind,
            isProduction: Boolean(resource.config.production),
            open: () => resource.database(),
          },
        ]
      : [],
  );
  if (databases.length === 0) return undefined;
  const head = "sql";
  return { head, isBuiltIn: true, open: async () => ({ head, spec: (await clients()).sqlSpec(databases) }) };
}
