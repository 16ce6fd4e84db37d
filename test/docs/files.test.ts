// The manual's examples of files that users write, each given to the code that loads such a file.

import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseServer, unknownServerKeys } from "../../src/connectors/mcp/config.ts";
import { checkDefinition } from "../../src/connectors/tool-json/read-definition.ts";
import { isObject, parseJson } from "../../src/core/formats/json.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { variablesIn } from "../../src/core/variables.ts";
import { parseConfig } from "../../src/delivery/config.ts";
import { loadWorkspace } from "../../src/index.ts";
import { isReference, readManifestFile } from "../../src/project/manifest.ts";
import { configOf, declaredInSettings } from "../../src/project/programs/mcp-servers.ts";
import { openProject } from "../../src/project/project.ts";
import { checkSettings } from "../../src/project/settings/shape.ts";
import { scratch } from "../support/scratch.ts";
import { blocksIn } from "./pages.ts";

const JSON_BLOCKS = blocksIn("json").map(({ page, text }) => ({ page, text, value: parseJson(text) }));
const OBJECTS = JSON_BLOCKS.filter(({ value }) => isObject(value));

/** A near miss counts, so that a mistyped key fails its example and does not hide it. */
const isSetting = (key) =>
  checkSettings({ [key]: undefined }, "settings.json").notes.every((note) => note.includes("Did you mean"));

const SETTINGS = OBJECTS.filter(({ value }) => {
  const keys = Object.keys(value);
  return keys.filter(isSetting).length > keys.length / 2;
});

const TOOLS = OBJECTS.filter(({ value }) => "input_schema" in value && "type" in value);

/** The other YAML is a skill's header, one step of a service, or a workflow. */
const MANIFESTS = blocksIn("yaml").filter(({ text }) => !/^(---|define:|build:|deploy:|on:)/.test(text));

/** Loading connects to nothing, so any address will do. */
const variablesFor = (value) =>
  Object.fromEntries(
    variablesIn(value).map((name) => [
      name,
      `${/REDIS|POSTGRES/.exec(name)?.[0].toLowerCase() ?? "http"}://127.0.0.1`,
    ]),
  );

test("there are examples of each kind", () => {
  expect(Math.min(SETTINGS.length, TOOLS.length, MANIFESTS.length)).toBeGreaterThan(1);
});

test("a JSON example is one document, or a message on each line", () => {
  const isMessages = (text) => text.split("\n").every((line) => parseJson(line.replace(", …}", "}")));
  expect(JSON_BLOCKS.filter(({ text, value }) => value === undefined && !isMessages(text))).toEqual([]);
});

test.each(SETTINGS)("settings in $page load without a warning", async ({ text, value }) => {
  const { project, env } = await scratch({ settings: text, env: variablesFor(value) });
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const site = { cwd: project, env, secrets: new Secrets(), signal: new AbortController().signal, warn };
  const opened = await openProject(site, false);
  for (const server of await declaredInSettings(opened)) configOf(server, opened);
  expect(warnings).toEqual([]);
});

test.each(TOOLS)("a TOOL.json in $page loads without a warning", ({ page, value }) => {
  expect(checkDefinition(value, page).notes).toEqual([]);
});

test.each(MANIFESTS)("a belay.yaml in $page loads", async ({ text }) => {
  const place = await scratch({ files: { "belay.yaml": text } });
  const { path, fields, entries } = await readManifestFile(place.path("belay.yaml"));
  parseConfig(fields, path);
  for (const { fields: entry, where } of entries.filter(({ kind }) => kind === "mcp")) {
    parseServer(entry.mcp, where);
    expect(unknownServerKeys(entry.mcp)).toEqual([]);
  }

  // Programs and resources that are files of the reader's own cannot be opened here.
  const mounts = Object.entries(parse(text).mounts ?? {}).filter(([, mount]) => !isReference(mount.resource));
  for (const [, { config }] of mounts) mkdirSync(place.path(config?.root ?? "."), { recursive: true });
  place.write("belay.yaml", { mounts: Object.fromEntries(mounts) });
  const opening = loadWorkspace(path, { variables: variablesFor(fields) });
  await expect(opening.then((workspace) => workspace.close())).resolves.toBeUndefined();
});
