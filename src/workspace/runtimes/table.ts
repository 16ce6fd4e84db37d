import type { Runtime } from "./runtime.ts";

/** A script that names no runtime gets the first that speaks its language. */
export const RUNTIMES: Readonly<Record<string, Runtime>> = {};
