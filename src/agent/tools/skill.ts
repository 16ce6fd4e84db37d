import { defineTool } from "../tool.ts";

const text = { type: "string" } as const;

/** One fixed tool, however many skills there are. */
export const skillTool = defineTool({
  name: "Skill",
  description:
    "Skills are the user's and the project's instructions for kinds of task. Search before any that is not a plain edit, such as a release, review, audit or file format. Give query to search, skill to load, or skill and resource to read its file.",
  required: {},
  optional: { query: text, skill: text, args: text, resource: text },
  plan: async (input, context) => (await import("./skill-plans.ts")).planSkill(input, context),
});
