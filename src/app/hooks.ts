import type { Run } from "./open-run.ts";
export async function withHooks(_run: Run): Promise<Run> {
  throw new Error("This part is not built yet.");
}
