// What a workspace does with snapshots. It loads at first use, with the archive library.

export { copyCore } from "./copy.ts";
export { loadSnapshot } from "./load.ts";
export { saveSnapshot } from "./save.ts";
