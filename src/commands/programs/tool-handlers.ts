// The handlers of `belay tool`, which load together when one is called.

export { install, remove, setEnabled, update } from "./tool-change.ts";
export { preview, publish, unpublish } from "./tool-publish.ts";
export { catalog, info, list, test } from "./tool-report.ts";
