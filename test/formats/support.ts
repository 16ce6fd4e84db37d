import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { digest } from "../../src/core/digest.ts";
import { shortHash } from "../../src/core/text.ts";
import { nameFor } from "../../src/project/workspace/folders.ts";
import { scratch } from "../support/scratch.ts";

/** A checkpoint or an operation is dropped after 30 days, so the fixtures' day becomes today. */
const MADE_ON = "2026-12-26";

/** Known by their hash, so no byte of them may change. */
const VERBATIM = /\.(pack|tar|mjs)$|\/artifacts\//;

const FINDER_BYTES = Buffer.from("00051607000200004d6163204f532058ff", "hex");

const replaceEach = (text, changes) =>
  Object.entries(changes).reduce((result, [from, to]) => result.replaceAll(from, to), text);

/**
 * The names that depend on where things are. The rules are spelled out here, since a change to one would
 * lose what users have stored. The hash is pinned by the names of the fixture's shell and `ram` mount.
 */
function placeholders({ root, project, home, data }, api) {
  const folderFor = (path) => `${path.replace(/[^A-Za-z0-9]+/g, "-").slice(-80)}-${shortHash(path)}`;
  const apiConfig = JSON.stringify({ baseUrl: api, collections: { teams: null } });
  return {
    PROJECT: folderFor(project),
    FEATURE: folderFor(`${root}/feature`),
    NESTED: folderFor(`${project}/sub`),
    TREE_HASH: shortHash(`${root}/feature`),
    ROOT_HASH: shortHash(project),
    SETTINGS_HASH: shortHash(`${home}/.claude/settings.json`),
    SKILL_HASH: shortHash(`${data}/skills/rollback`),
    DOCS_MOUNT: nameFor("/docs", `${project}/docs`),
    API_MOUNT: nameFor("/api", "http", apiConfig),
  };
}

/** What the Finder leaves in a folder that it shows, and a Mac beside each file on a foreign disk or in an archive. */
function litter(folder) {
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    for (const name of [".DS_Store", `._${entry.name}`]) writeFileSync(join(folder, name), FINDER_BYTES);
    if (entry.isDirectory()) litter(join(folder, entry.name));
  }
}

/** A scratch place that holds a copy of a fixture, moved from /ada. `api` is the URL of its `http` mount. */
export async function restored(fixture, { api = "http://127.0.0.1:1", issuer = api, ...options } = {}) {
  const place = await scratch({ ...options, env: { API_URL: api } });
  const names = placeholders(place, api);
  const docs = { resource: "overlay", mode: "write", config: { root: "./docs" } };
  const texts = {
    DOCS_GRANT: digest(JSON.stringify([docs, place.path("docs")])),
    "/ada/": `${place.root}/`,
    "https://model.example": place.model.url,
    "https://issuer.example": issuer,
    [MADE_ON]: new Date().toISOString().slice(0, 10),
  };
  const folder = join(import.meta.dirname, fixture);
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const from = join(entry.parentPath, entry.name);
    const to = join(place.root, replaceEach(relative(folder, from), names));
    const bytes = readFileSync(from);
    mkdirSync(dirname(to), { recursive: true });
    const mode = entry.name === "greet.sh" ? 0o755 : 0o644;
    writeFileSync(to, VERBATIM.test(from) ? bytes : replaceEach(String(bytes), texts), { mode });
  }

  litter(place.data);

  /** Throws unless the command succeeds without a warning, such as one about a damaged file. */
  async function json(line, given = {}) {
    const args = Array.isArray(line) ? line : line.split(" ");
    const { stdout, stderr, exitCode } = await place.belay(["--json", ...args], given);
    if (exitCode !== 0 || /damaged|skipped/.test(stderr)) throw new Error(stdout + stderr);
    return JSON.parse(stdout);
  }
  return Object.assign(place, {
    json,
    projectData: join(place.data, "projects", names.PROJECT),
  });
}
