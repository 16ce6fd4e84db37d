import { shellLine } from "../../core/text.ts";
import { variablesOf } from "./credentials.ts";
import { healthcheckOf, type ToolDefinition } from "./definition.ts";
import { inputNames } from "./input-schema.ts";

function actionsOf(definition: ToolDefinition) {
  if (definition.type === "http")
    return { requests: `${definition.method} ${definition.url}`, testsWith: definition.healthcheck_url };
  return {
    runs: shellLine([definition.binary, ...(definition.args_template ?? [])]),
    stdin: definition.stdin_template,
    cwd: definition.cwd,
    testsWith: shellLine(healthcheckOf(definition)),
  };
}

/** What a tool can do, for a person who is deciding on it. `effect` is only its author's word. */
export function reachOf(definition: ToolDefinition): object {
  const fields = {
    effect: definition.read_only ? "read" : "write",
    ...actionsOf(definition),
    inputs: inputNames(definition.input_schema),
    variables: variablesOf(definition),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value?.length));
}
