// One entry for all three, since each further `import()` would cut the start-up path into more chunks.
export { check } from "./permissions-check.ts";
export { show } from "./permissions-show.ts";
export { tier } from "./permissions-tier.ts";
