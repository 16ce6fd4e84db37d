import type { Program } from "../program/program.ts";
import type { Project } from "./project.ts";
import type { Offer, Toolbox } from "./toolbox.ts";
export async function mcpTools(_project: Project, _configFiles: string[], _offer: Offer): Promise<Toolbox> {
  throw new Error("This part is not built yet.");
}
export async function settingsServerProgram(_name: string, _project: Project): Promise<Program> {
  throw new Error("This part is not built yet.");
}
