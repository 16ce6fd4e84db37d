// Each file is saved in all of an editor's ways at once, and must mean what its clean form does.

import { expect, test } from "vitest";
import { ROOT, scratch } from "../support/scratch.ts";

const FOLDER = "données du café";

const json = (value) => JSON.stringify(value, null, 2);

/** The file's name and text, a command, and what that prints. Commands and folders are always in NFC. */
const FILES = [
  [
    ".belay/settings.json",
    json({ permissions: { deny: [`Read(${FOLDER}/**)`] } }),
    ["permissions", "check", `cat '${FOLDER}/menu.txt'`, "--json"],
    '"decision":"deny"',
  ],
  [
    "belay.yaml",
    `# Café\nmounts:\n  /data:\n    resource: disk\n    config:\n      root: ${FOLDER}\n`,
    ["exec", "cat /data/menu.txt"],
    "soup",
  ],
  [
    "belay.yaml",
    `services:\n  api:\n    path: ${FOLDER}\n    build:\n      run: |\n        make\n  web:\n    path: web\n`,
    ["service", "view", "--cwd", FOLDER, "--json"],
    '"service":"api"',
  ],
  [
    `${FOLDER}/TOOL.json`,
    json({
      ...{ name: "greet", description: "Greets", type: "cli", binary: "echo", read_only: true },
      args_template: ["Hello", "$WHO"],
      input_schema: { type: "object", properties: { who: { type: "string", enum: ["Zoé"] } } },
    }),
    ["run", "greet", "--who", "Zoé"],
    "Hello Zoé\n",
  ],
  [
    ".mcp.json",
    json({
      mcpServers: {
        old: { command: "node", args: [`${ROOT}/test/connectors/mcp-fixtures/old.mjs`], cwd: FOLDER },
      },
    }),
    ["mcp", "tools", "old"],
    "mcp__old__ping",
  ],
  [
    ".belay/skills/menu du café/SKILL.md",
    "---\nname: café\ndescription: >\n  Writes the\n  menu.\n---\nAsk Zoé.\n\nThen write.\n",
    ["skills", "load", "café", "--json"],
    '"content":"Ask Zoé.\\n\\nThen write."',
  ],
];

test.each(FILES)("%s may have a BOM, CRLF and decomposed accents (%#)", async (name, text, args, printed) => {
  const place = await scratch({ files: { [`${FOLDER}/menu.txt`]: "soup\n" } });
  place.write(name, `\ufeff${text.normalize("NFD").replaceAll("\n", "\r\n")}`);
  if (name.endsWith("TOOL.json")) await place.belay(["tool", "install", FOLDER]);
  const { stdout, stderr, exitCode } = await place.belay(["--trust", ...args]);
  expect([stdout.normalize(), stderr, exitCode]).toEqual([expect.stringContaining(printed), "", 0]);
});
