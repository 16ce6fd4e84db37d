// Times everyday lines in the virtual shell, `grep -r` over two sizes of tree, and the requests of a remote mount.
// With MIRAGE_PYTHON, a Python that has `pip install mirage-ai`, the lines run in Mirage too. `--lines` runs only those.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DiskResource, HTTPResource, RAMResource, Workspace } from "belay";
import { compare, machine, median } from "./measure.mjs";

const SIZES = [10_000, 100_000];
const FILES_PER_FOLDER = 100;
const RECORDS = 10_000;
const PAGE_SIZE = 100;
const ROUNDS = 3;

/** One file or record in a thousand matches. */
const wordAt = (index) => (index % 1000 === 0 ? "needle" : "hay");

/** The same files, of about 200 bytes each, in memory and in `root`. */
async function makeTrees(size, root) {
  const ram = new RAMResource();
  for (let index = 0; index < size; index++) {
    const folder = `/d${Math.floor(index / FILES_PER_FOLDER)}`;
    if (index % FILES_PER_FOLDER === 0) {
      await ram.mkdir(folder);
      mkdirSync(join(root, folder), { recursive: true });
    }
    const content = Buffer.from(`${"a line of plain text\n".repeat(9)}${wordAt(index)} ${index}\n`);
    await ram.write(`${folder}/f${index}.txt`, content);
    writeFileSync(join(root, folder, `f${index}.txt`), content);
  }
  return { ram, disk: new DiskResource({ root }) };
}

async function timeSearch(workspace, size) {
  const start = performance.now();
  const { stdout, stderr } = await workspace.execute("grep -r needle /data");
  const ms = performance.now() - start;
  const matches = stdout.split("\n").length - 1;
  if (matches !== size / 1000) throw new Error(`Found ${matches} matches in ${size} files. ${stderr}`);
  return ms;
}

async function localSearches(root) {
  const contenders = {};
  for (const size of SIZES) {
    for (const [kind, resource] of Object.entries(await makeTrees(size, join(root, String(size))))) {
      const workspace = new Workspace({ "/data": resource });
      contenders[`${kind}, ${size} files`] = async () => {
        const ms = await timeSearch(workspace, size);
        return { ms, "µs a file": (ms * 1000) / size };
      };
    }
  }
  return compare(contenders, ROUNDS);
}

const LINES = [
  "head -n1 /data/1GB.log",
  "head -n1 /data/50MB.log",
  "wc -l /data/50MB.log",
  "grep -r needle /data/tree",
  "find /data/tree -name 'f1*.txt'",
  "jq -c '.[] | select(.id % 1000 == 0)' /data/5MB.json",
];

async function makeInputs(root) {
  await makeTrees(2000, join(root, "tree"));
  const megabyte = `${"x".repeat(99)}\n`.repeat(10_000);
  for (let index = 0; index < 1000; index++) appendFileSync(join(root, "1GB.log"), megabyte);
  writeFileSync(join(root, "50MB.log"), megabyte.repeat(50));
  const records = Array.from({ length: 50_000 }, (_, id) => ({ id, text: wordAt(id).padEnd(80) }));
  writeFileSync(join(root, "5MB.json"), JSON.stringify(records));
}

/** Each line has a process of its own. Its first run pays for loading the shell, and is shown apart. */
async function everydayLines(root) {
  await makeInputs(root);
  const shells = {
    belay: [process.execPath, "workspace-belay.mjs"],
    mirage: [process.env.MIRAGE_PYTHON, "workspace-mirage.py"],
  };
  const rows = {};
  for (const line of LINES) {
    const answers = new Set();
    for (const [name, [program, script]] of Object.entries(shells).filter(([, [program]]) => program)) {
      const { times, peakKiB, stdout } = JSON.parse(
        execFileSync(program, [join(import.meta.dirname, script), root, line]),
      );
      answers.add(stdout.split("\n").sort().join());
      const [first, ...later] = times.map(Math.round);
      rows[`${name}: ${line}`] = {
        ms: median(later),
        "first ms": first,
        "peak MB": Math.round(peakKiB / 1024),
      };
    }
    if (answers.size > 1) throw new Error(`The shells disagree on ${line}`);
  }
  return rows;
}

function sendPage(request, response) {
  const from = Number(new URL(request.url, "http://api").searchParams.get("from"));
  const ids = Array.from({ length: PAGE_SIZE }, (_, index) => from + index);
  const next = from + PAGE_SIZE < RECORDS ? `?from=${from + PAGE_SIZE}` : null;
  response.end(JSON.stringify({ items: ids.map((id) => ({ id, text: wordAt(id) })), next }));
}

async function remoteSearches(server) {
  let requests = 0;
  server.on("request", () => requests++);
  const config = { baseUrl: `http://127.0.0.1:${server.address().port}`, collections: { records: {} } };
  let workspace;
  async function search() {
    requests = 0;
    return { ms: await timeSearch(workspace, RECORDS), requests };
  }
  function searchAfresh() {
    workspace = new Workspace({ "/data": new HTTPResource(config, { env: {} }) });
    return search();
  }
  return compare({ "http, cold": searchAfresh, "http, warm": search }, ROUNDS);
}

const root = mkdtempSync(join(tmpdir(), "belay-bench-"));
const server = createServer(sendPage);
try {
  await once(server.listen(0, "127.0.0.1"), "listening");
  console.table(await everydayLines(root));
  if (!process.argv.includes("--lines")) {
    console.table(await localSearches(root));
    console.table(await remoteSearches(server));
  }
  console.log(machine());
} finally {
  server.close();
  rmSync(root, { recursive: true, force: true });
}
