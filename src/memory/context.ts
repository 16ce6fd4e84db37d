import type { Context } from "../core/context.ts";

/** All that memory and shares need of a project. */
export interface MemoryContext extends Omit<Context, "cwd"> {
  readonly root: string;
}
