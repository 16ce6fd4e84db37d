import { existsSync } from "node:fs";
import { memoryFolders } from "../memory/scopes.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../sessions/session.ts";

/** Memory is read once, as a session begins, and journalled: a prompt that changed would spoil the provider's cache. */
export async function memoryFor(session: Session, project: Project): Promise<string> {
  // An imported session has messages, but no provider has yet seen Belay's prompt for it.
  if (session.memory !== undefined || session.origin) return session.memory ?? "";
  if (!memoryFolders(project).some(existsSync)) return "";
  const text = (await import("../memory/recall.ts")).recall(project);
  if (text) session.appendLater({ type: "memory", text });
  return text;
}
