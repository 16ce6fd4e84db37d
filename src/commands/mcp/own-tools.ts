import type { JsonObject } from "../../core/formats/json.ts";
import { checkAgent } from "../../gate/agent-checks.ts";
import { ask, type Decision, strictest } from "../../gate/policy.ts";
import { findChild, type SpecNode } from "../../program/node.ts";
import type { LeafTool, Program } from "../../program/program.ts";
import type { Project } from "../../project/project.ts";
import { type ServedTool, toServedTool } from "../../serve/mcp-tools.ts";
import { listSessions } from "../../sessions/places.ts";
import { clientPolicy, restrictCommand } from "./restrictions.ts";

/** One of Belay's commands as a tool. Its schema, effect, gate and `retry` line are the command's own. */
interface OwnTool {
  name: string;
  verbs: string[];
  /** For a model that has no manual. */
  description: string;
  /** Narrows the schema, or checks an input, where a client may do less than a shell. */
  adapt?(derived: LeafTool): LeafTool;
  /** What stands against an input, beyond the rules for the command. */
  restrict?(input: JsonObject, project: Project): Decision | undefined;
}

/** The rules know a skill by the agent's own tool. */
function restrictSkill({ id }: JsonObject, project: Project): Decision {
  const skill = typeof id === "string" ? id : undefined;
  return checkAgent({ kind: "lookup", tool: "Skill", skill }, clientPolicy(project));
}

/** The agent cannot read a journal unasked either. */
function restrictSpec({ notes }: JsonObject, project: Project): Decision | undefined {
  const readsSession = notes === undefined && listSessions(project).length > 0;
  return readsSession ? ask("it shows the client one of your Belay sessions") : undefined;
}

/** A shell splits a phrase into a list of words. A client gives it whole. */
function withOneText(key: string, tool: LeafTool): LeafTool {
  const properties = tool.schema.properties as Record<string, JsonObject>;
  const text = { type: "string", description: properties[key]?.description };
  return { ...tool, schema: { ...tool.schema, properties: { ...properties, [key]: text } } };
}

/** A client may not be looking at this clone, so `HEAD` or a branch need not mean the commit that it thinks. */
function withExactCommit(tool: LeafTool): LeafTool {
  const commit = {
    type: "string",
    pattern: "^[0-9a-fA-F]{7,64}$",
    description: "a commit's hash, never HEAD or a branch",
  };
  const properties = { ...(tool.schema.properties as JsonObject), commit };
  return { ...tool, schema: { ...tool.schema, properties, required: ["commit"] } };
}

/** What `belay mcp serve` offers of Belay itself. */
const OWN_TOOLS: OwnTool[] = [
  {
    name: "SearchSkills",
    verbs: ["skills", "search"],
    description:
      "Find skills: written know-how for a task. Say the task in your own words, then read the best match with LoadSkill.",
    adapt: (derived) => withOneText("query", derived),
    restrict: restrictSkill,
  },
  {
    name: "LoadSkill",
    verbs: ["skills", "load"],
    description:
      "Read a skill's instructions, by the id that SearchSkills gave. `resources` lists its other files.",
    restrict: restrictSkill,
  },
  {
    name: "LoadSkillResources",
    verbs: ["skills", "resource"],
    description: "Read one of the files that LoadSkill listed. One that is not text comes as `base64`.",
    restrict: restrictSkill,
  },
  {
    name: "SpecIt",
    verbs: ["sessions", "spec"],
    description:
      "Turn a session into a written build specification, saved in the project. With no arguments, that is the project's latest Belay session, which a person must allow. This server cannot see your own conversation: to use that, write it up in `notes`. Give `name` to add to a specification.",
    restrict: restrictSpec,
  },
  {
    name: "RunDefine",
    verbs: ["define"],
    description:
      "Lint a service's protobuf files at one commit, refuse breaking changes, and generate a versioned package. It waits, and returns the operation.",
    adapt: withExactCommit,
  },
  {
    name: "RunBuild",
    verbs: ["build"],
    description:
      "Build a versioned artifact from a service's latest pushed commit, or from `commit`. Uncommitted work is left out. With `deploy`, it then deploys it. It waits, and returns the operation.",
  },
  {
    name: "RunDeploy",
    verbs: ["deploy"],
    description:
      "Deploy a build of a service. Preview with `planOnly` first. Only a person can confirm a production environment. It waits, and returns the operation.",
  },
];

function pathTo(verbs: string[], root: SpecNode): SpecNode[] {
  const [verb, ...deeper] = verbs;
  if (verb === undefined) return [root];
  const child = findChild(root.subcommands, verb);
  if (!child) throw new Error(`'${root.name}' has no command '${verb}'.`);
  return [root, ...pathTo(deeper, child)];
}

/** `flags` are the global ones that every call gets. */
export function ownTools(belay: Program, flags: string[], project: Project): Map<string, ServedTool> {
  const tools = new Map<string, ServedTool>();
  for (const { name, verbs, description, adapt, restrict } of OWN_TOOLS) {
    const serveAs: Program["serveAs"] = (_leaf, derived) => adapt?.(derived) ?? derived;
    const tool = toServedTool(name, pathTo(verbs, belay.spec), { ...belay, serveAs });
    tools.set(name, {
      ...tool,
      definition: { ...tool.definition, description },
      toArgv: (input, env) => [...flags, ...tool.toArgv(input, env)],
      restrict: (action, input) =>
        strictest(restrictCommand(action, clientPolicy(project)), restrict?.(input, project)),
    });
  }
  return tools;
}
