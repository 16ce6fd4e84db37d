// How well and how fast skills are found, with and without the embeddings add-on, which this installs.
// Usage: node bench/skills.mjs [--quality]

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse } from "yaml";
import { compare, machine } from "./measure.mjs";

const MANY = 10_000;
const QUERY = "shrink these images";
const BELAY = join(import.meta.dirname, "../dist/main.cjs");

/** What npm and the model's download may need. */
const NETWORK = /^(PATH|HOME|HF_ENDPOINT|NODE_EXTRA_CA_CERTS|npm_config_\w+|(https?|no)_proxy)$/i;

const data = (name) => parse(readFileSync(join(import.meta.dirname, "skills", name), "utf8"));
const corpus = Object.entries(data("corpus.yaml"));
const root = mkdtempSync(join(tmpdir(), "belay-bench-"));

const home = { cwd: root, env: { HOME: root, BELAY_HOME: join(root, "home") } };

const network = Object.entries(process.env).filter(([variable]) => NETWORK.test(variable));
const online = { ...home, env: { ...home.env, ...Object.fromEntries(network) } };

const belay = (home, ...args) =>
  JSON.parse(execFileSync(process.execPath, [BELAY, ...args, "--json", "--quiet"], home));

function addSkill({ env }, name, description, body) {
  const folder = join(env.BELAY_HOME, "skills", name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "SKILL.md"), `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`);
}

/** For each kind of query, how often its skill comes first, and how often among the five that are shown. */
function quality(home) {
  const places = Object.entries(data("queries.yaml")).map(([kind, queries]) => [
    kind,
    Object.entries(queries).map(([query, wanted]) =>
      belay(home, "skills", "search", query).items.findIndex(({ id }) => id === wanted),
    ),
  ]);
  const count = (list) => ({
    queries: list.length,
    first: list.filter((place) => place === 0).length,
    topFive: list.filter((place) => place >= 0).length,
  });
  const rows = [...places, ["all", places.flatMap(([, list]) => list)]];
  return Object.fromEntries(rows.map(([kind, list]) => [kind, count(list)]));
}

/** Each gets three kilobytes of the manual, so that the index has a real vocabulary. */
function addMany(home) {
  const manual = execFileSync(process.execPath, [BELAY, "docs"], home).toString();
  for (let number = 0; number < MANY; number++) {
    const [name, [description, body]] = corpus[number % corpus.length];
    const start = (number * 997) % (manual.length - 3000);
    addSkill(home, `${name}-${number}`, description, `${body}\n${manual.slice(start, start + 3000)}`);
  }
}

async function timed(work) {
  const start = performance.now();
  await work();
  return { ms: performance.now() - start };
}

async function speed(home) {
  const command = () => timed(() => belay(home, "skills", "search", QUERY));
  const { ms: buildMs } = await command();
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BELAY, "mcp", "serve"], ...home }),
  );
  const running = () => timed(() => client.callTool({ name: "SearchSkills", arguments: { query: QUERY } }));
  const figures = await compare({ "a new process": command, "a running process": running }, 11);
  await client.close();
  return { "building the index": { ms: Math.round(buildMs) }, ...figures };
}

try {
  const sides = {
    "Full text": () => belay(home, "addons", "remove", "embeddings"),
    "With embeddings": () => belay(online, "addons", "install", "embeddings"),
  };
  for (const [title, prepare] of Object.entries(sides)) {
    rmSync(join(home.env.BELAY_HOME, "skills"), { recursive: true, force: true });
    for (const [name, [description, body]] of corpus) addSkill(home, name, description, body);
    prepare();
    console.log(`${title}: ${belay(home, "skills", "list").count} skills`);
    console.table(quality(home));
    if (process.argv.includes("--quality")) continue;
    addMany(home);
    console.log(`${title}: ${MANY} more. ${machine()}`);
    console.table(await speed(home));
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
