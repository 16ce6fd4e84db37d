import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

export const TEXT = { type: "string" };

export const schemaOf = (properties, required = undefined) => ({ type: "object", properties, required });

export const cliTool = (fields = {}) => ({
  name: "demo",
  description: "A demo",
  type: "cli",
  binary: "echo",
  read_only: true,
  input_schema: schemaOf({}),
  ...fields,
});

export const httpTool = (url, fields = {}) => ({
  name: "demo",
  description: "A demo",
  type: "http",
  url,
  method: "GET",
  timeout: 20_000,
  read_only: true,
  input_schema: schemaOf({}),
  ...fields,
});

/** Writes a tool's folder in the project. With `script`, its binary is that shell script. */
export function writeTool(place, { script = undefined, ...definition }) {
  const folder = `sources/${definition.name}`;
  place.write(`${folder}/TOOL.json`, script ? { ...definition, binary: "./run.sh" } : definition);
  if (script) {
    place.write(`${folder}/run.sh`, `#!/bin/sh\n${script}\n`);
    chmodSync(place.path(`${folder}/run.sh`), 0o755);
  }
  return folder;
}

/** A scratch place with these tools installed. */
export async function withTools(definitions, options = {}) {
  const place = await scratch(options);
  const installs = definitions.map((each) => place.belay(["tool", "install", writeTool(place, each)]));
  for (const install of await Promise.all(installs)) expect(install).toMatchObject({ exitCode: 0 });
  return place;
}

/** A model that makes these calls, each a name and an input, in one turn. */
export const calling = (...calls) => [
  { calls: calls.map(([name, input = {}]) => ({ name, input })) },
  say("Done."),
];

/** What the agent is told when it makes these calls. */
export async function resultsOf(definitions, calls, env = {}) {
  const place = await withTools(definitions, { script: calling(...calls), env });
  expect(await place.belay(["-p", "go", "-y"])).toMatchObject({ exitCode: 0 });
  return place.results();
}
