import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { belayFolders, homeFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { shortHash } from "../core/text.ts";
import type { Project } from "./project.ts";

/** An agent whose set-up `belay import` brings over. */
export interface OtherAgent {
  /** The word after `belay import`. */
  id: "claude" | "codex";
  name: string;
  /** Where it keeps the user's set-up. */
  folder: string;
}

export function otherAgent(id: OtherAgent["id"], env: Env): OtherAgent {
  const folder = resolve(
    (id === "claude" ? env.CLAUDE_CONFIG_DIR : env.CODEX_HOME) || join(homeFolder(env), `.${id}`),
  );
  return { id, name: id === "claude" ? "Claude Code" : "Codex", folder };
}

/** An empty file, which says that a set-up has been imported, or that the person has been asked about it. */
export const importMark = ({ id }: OtherAgent, event: "imported" | "offered", env: Env): string =>
  join(belayFolders(env).data, "imports", `${id}.${event}`);

/** The same, for a project's own `.codex`. */
export const projectMark = (root: string, env: Env): string =>
  join(belayFolders(env).data, "imports", `codex.${shortHash(root)}`);

/** The agents that have a folder on this machine, and have never been imported. */
export function unimportedAgents(env: Env): OtherAgent[] {
  return [otherAgent("claude", env), otherAgent("codex", env)].filter(
    (agent) => existsSync(agent.folder) && !existsSync(importMark(agent, "imported", env)),
  );
}

const SET_UP = ["CLAUDE.md", "AGENTS.md", "settings.json", "config.toml", "commands", "agents", "rules"];

/** Says that another agent's set-up, with whatever guards are in it, does not hold here by itself. */
export function noteOtherAgents({ root, env, leftOut }: Project): void {
  for (const { id, folder } of unimportedAgents(env))
    if (SET_UP.some((name) => existsSync(join(folder, name))) && folder !== join(root, ".claude"))
      leftOut.add(
        folder,
        `your set-up (run 'belay import ${id}')`,
        "Belay reads it only when you import it.",
      );
  const codex = join(root, ".codex");
  if (existsSync(codex) && codex !== otherAgent("codex", env).folder && !existsSync(projectMark(root, env)))
    leftOut.add(
      codex,
      "its set-up (run 'belay import codex')",
      "Belay reads it only when you import it here.",
    );
}
