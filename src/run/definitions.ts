// The code for skills, commands and types of subagent, which a run that has none does not load.

export { agentTypes, asAgentType } from "./agent-types.ts";
export { introductions } from "./introductions.ts";
export { skillsFor } from "./skills.ts";
