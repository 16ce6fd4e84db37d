// One entry for all three, since each further `import()` would cut the start-up path into more chunks.
export { check } from "./check.ts";
export { show } from "./show.ts";
export { tier } from "./tier.ts";
