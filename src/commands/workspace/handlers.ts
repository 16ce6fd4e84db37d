// The handlers of `belay workspace` and `belay exec`, which load together when one is called.

export { runExec } from "./exec-handlers.ts";
export { apply, diff, discard } from "./overlay.ts";
export { show } from "./show.ts";
export { restore, snapshot } from "./snapshot.ts";
