import type { Program } from "../../program/program.ts";
import type { Source } from "../source.ts";
export async function mcpProgram(_server: unknown, _source: Source): Promise<Program> {
  throw new Error("This part is not built yet.");
}
