import type { Program } from "../program/program.ts";
import type { Project } from "./project.ts";
import type { Offer, Toolbox } from "./toolbox.ts";
export async function installedTools(_project: Project, _offer: Offer): Promise<Toolbox> {
  throw new Error("This part is not built yet.");
}
export async function installedToolProgram(_name: string, _project: Project): Promise<Program | undefined> {
  return undefined;
}
