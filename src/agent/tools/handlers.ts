// The code behind the built-in tools. The first request needs only their declarations, so this loads at the first call.

export { planBash } from "../shell/plan.ts";
export { planSubagent } from "../subagent/plan.ts";
export { resumeSubagent } from "../subagent/run.ts";
export { planChanges } from "./change.ts";
export { planEdit, replaceFile } from "./edit.ts";
export { findFiles, splitPattern } from "./glob.ts";
export { grep } from "./grep.ts";
export { planPatch } from "./patch/plan.ts";
export { readFile } from "./read.ts";
export { planSkill } from "./skill-plans.ts";
export { planFetch } from "./web-fetch.ts";
export { planSearch } from "./web-search.ts";
