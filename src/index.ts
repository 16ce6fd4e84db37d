// The toolkit and the workspace. It loads no model or terminal-interface code.

import type { LoadWorkspaceOptions } from "./project/workspace/load.ts";
import type { Workspace } from "./workspace/virtual/workspace.ts";

export * from "./project/programs/library.ts";
export type { LoadWorkspaceOptions };

/** The workspace that a `belay.yaml` describes. Calling this trusts the file, and the code that it names. */
export async function loadWorkspace(file: string, options: LoadWorkspaceOptions = {}): Promise<Workspace> {
  return (await import("./project/workspace/load.ts")).loadWorkspace(file, options);
}
