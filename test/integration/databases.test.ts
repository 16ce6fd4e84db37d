import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { freePort } from "../support/ports.ts";
import { scratch } from "../support/scratch.ts";
import { bytesOf, complaint, lines, mount, open, output, withFiles } from "../workspace/contract.ts";
import { folderWith } from "../workspace/folders.ts";
import { PostgresResource, SQLiteResource } from "../workspace/library.ts";
import { homeWith, linkAddon, START_TIMEOUT_MS, startPostgres } from "./stores.ts";

const env = homeWith("postgres", "sqlite");
const file = join(env.HOME, "shop.db");
let postgres: Awaited<ReturnType<typeof startPostgres>>;
let sqlite: InstanceType<typeof DatabaseSync>;

const SHOP = `
  CREATE TABLE people (id bigint PRIMARY KEY, name text NOT NULL, note text DEFAULT 'none');
  INSERT INTO people VALUES (10, 'Zoë', NULL), (9007199254740993, 'Wide', 'a "b"\n'), (2, 'Al', 'open');
  CREATE TABLE "odd/""name" (a text, b integer REFERENCES people (id), PRIMARY KEY (a, b));
  INSERT INTO "odd/""name" VALUES ('../x,y', 2);
  CREATE TABLE empty (id integer PRIMARY KEY);
  CREATE TABLE notes (text text);
  CREATE VIEW names AS SELECT name FROM people;
  CREATE TABLE many (n integer PRIMARY KEY);
  INSERT INTO many WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 60000) SELECT n FROM up;`;

const ENDLESS = "WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n FROM up) SELECT count(*) FROM up";

beforeAll(async () => {
  postgres = await startPostgres();
  await postgres.query(SHOP);
  sqlite = new DatabaseSync(file);
  // It stays open, so that its rows are still in the write-ahead log.
  sqlite.exec(`PRAGMA journal_mode = WAL; ${SHOP}`);
}, START_TIMEOUT_MS);

afterAll(async () => {
  sqlite?.close();
  await postgres?.stop();
});

const newPostgres = (config = {}) =>
  new PostgresResource({ url: postgres.url, pageSize: 2, ...config }, { env });
const newSQLite = (config = {}) => new SQLiteResource({ path: file, pageSize: 2, ...config }, { env });

describe.each([
  ["postgres", newPostgres, "public", "$1"],
  ["sqlite", newSQLite, "main", "?"],
])("%s", (kind, make, schema, slot) => {
  const start = (mode = "read", options = {}) =>
    open({ "/db": { resource: make(), mode } }, { cwd: `/db/${schema}`, ...options });

  test("schemas, tables and pages are folders, and each row is a file that keeps every digit", async () => {
    const ws = start();
    expect(await output(ws, "ls /db; ls")).toBe(
      `${schema}\nempty\nmany\nnames\nnotes\nodd%2F%22name\npeople\n`,
    );
    expect(lines(await output(ws, "find people names odd* empty -type f -path '*/rows/*'"))).toEqual([
      ...["1/1", "1/2", "2/3"].map((row) => `names/rows/${row}.json`),
      "odd%2F%22name/rows/1/%2E.%2Fx%2Cy,2.json",
      ...["1/10", "1/2", "2/9007199254740993"].map((row) => `people/rows/${row}.json`),
    ]);
    expect(await output(ws, "cat people/rows/2/*")).toBe(
      '{\n  "id": 9007199254740993,\n  "name": "Wide",\n  "note": "a \\"b\\"\\n"\n}\n',
    );
    expect(await output(ws, "head -n 2 people/rows.jsonl; cat empty/rows.jsonl")).toBe(
      '{"id":2,"name":"Al","note":"open"}\n{"id":10,"name":"Zoë","note":null}\n',
    );
    expect(
      await output(ws, "grep -rl open people/rows; cp -r people /tmp; wc -l < /tmp/people/rows.jsonl"),
    ).toBe("people/rows/1/2.json\n3\n");
    expect(JSON.parse(await output(ws, "cat odd*/schema.json"))).toMatchObject({
      name: 'odd/"name',
      kind: "table",
      columns: [{ name: "a" }, { name: "b" }],
      primaryKey: ["a", "b"],
      foreignKeys: [{ columns: ["b"], schema, table: "people", references: ["id"] }],
    });
  });

  test("a long table comes whole, and a reader may stop early", async () => {
    const path = `/db/${schema}/many/rows.jsonl`;
    const all = Array.from({ length: 60_000 }, (_, index) => `{"n":${index + 1}}\n`).join("");
    await withFiles(start(), async (files) => {
      // More often than there are connections.
      for (let round = 0; round < (kind === "postgres" ? 12 : 1); round++)
        expect(String(await bytesOf(files("readStream", path, { start: 8, end: 16 })))).toBe('{"n":2}\n');
      expect(String(await bytesOf(files("readStream", path))) === all).toBe(true);
    });
  });

  test("what is not there is missing, and no file can be changed in any mode", async () => {
    const ws = start("write");
    for (const path of [
      "peop",
      "%70eople/rows.jsonl",
      "people/rows/3/2.json",
      "people/rows/2/2.json",
      "people/rows/01/2.json",
      "people/rows.jsonl/x",
      "../nowhere/x",
    ])
      expect(await complaint(ws, `cat ${path}`)).toMatch(/No such file|Not a directory/);
    for (const line of ["echo x > people/rows/1/2.json", "rm -r people", "mkdir new", "mv people /tmp"])
      expect(await complaint(ws, line)).toContain("Read-only file system");
  });

  test("sql query takes values, and changes nothing whatever it is given", async () => {
    const ws = start("write");
    const query = (text) => ws.execute("sql query . -", { stdin: text });
    expect(
      await output(ws, `sql query /db 'SELECT id, name, name FROM people WHERE name = ${slot}; -- a;b' Wide`),
    ).toBe('{"id":9007199254740993,"name":"Wide","name~2":"Wide"}\n');
    expect(JSON.parse(await output(ws, "sql query /db 'SELECT 1 AS n -- one' --json"))).toEqual({
      count: 1,
      items: [{ n: 1 }],
    });
    const changes = [
      "INSERT INTO empty VALUES (1)",
      "SELECT 1; INSERT INTO empty VALUES (1)",
      "COMMIT; INSERT INTO empty VALUES (1)",
      "WITH x AS (INSERT INTO empty VALUES (1) RETURNING id) SELECT * FROM x",
      "EXPLAIN ANALYZE INSERT INTO empty VALUES (1)",
      "DROP TABLE empty",
    ];
    for (const text of changes) expect((await query(text)).exitCode, text).not.toBe(0);
    expect((await query("SELECT count(*) AS n FROM empty")).stdout).toBe('{"n":0}\n');
    expect((await query("SELECT * FROM absent")).stderr).toContain("absent");
    expect((await query("DELETE FROM empty")).stderr).toContain("use 'sql exec'");
    expect((await query("-- why\n/* slow */ EXPLAIN SELECT 1")).exitCode).toBe(0);
    // A value that is missing is not taken for NULL.
    for (const place of [slot, "$1", ":name"]) expect((await query(`SELECT ${place}`)).exitCode).not.toBe(0);
    expect((await query("SELECT '? :a' AS a$b")).stdout).toBe('{"a$b":"? :a"}\n');
  });

  test("a value compares as a number with what is computed, and keeps its spelling as text", async () => {
    const ws = start();
    const query = (text, value) => output(ws, `sql query . '${text}' ${value}`);
    expect(await query(`SELECT count(*) AS n FROM people HAVING count(*) > ${slot}`, "2")).toBe('{"n":3}\n');
    expect(await query(`SELECT id FROM people WHERE id * 0.5 < ${slot}`, "1.5")).toBe('{"id":2}\n');
    const values =
      "-7 007 -0 1.10 0.1 19.99 0.00001 0.30000000000000004 9007199254740993 9223372036854775808";
    for (const value of values.split(" "))
      expect(await query(`SELECT CAST(${slot} AS text) AS t`, value)).toBe(`{"t":"${value}"}\n`);
  });

  test("sql exec needs a writable mount and a person, and then shows in the files", async () => {
    const line = `sql exec /db 'INSERT INTO notes VALUES (${slot})' "it's"`;
    const byDefault = open({ "/db": make() }, { mode: "write", ask: () => true });
    expect(await complaint(byDefault, line)).toContain("mounted to be read");
    expect((await start("write").execute(line)).exitCode).toBe(3);
    const production = open(
      { "/db": { resource: make({ production: true }), mode: "write" } },
      { tier: "autonomous" },
    );
    expect((await production.execute(line)).exitCode).toBe(3);
    const ws = start("write", { ask: () => true });
    expect(await output(ws, `cat notes/rows.jsonl; ${line}; cat notes/rows.jsonl`)).toBe(
      '1 row changed.\n{"text":"it\'s"}\n',
    );
    expect(await output(ws, "sql exec . 'DELETE FROM notes RETURNING text'")).toBe('{"text":"it\'s"}\n');
  });

  test("a table that may not be read as a file is not read by a query", async () => {
    const file = ({ operation, path }) =>
      operation === "read" && path.includes("/people/") ? { deny: "private" } : undefined;
    const { stdout, stderr } = await start("read", { policies: [{ file }] }).execute(
      "sql query . 'SELECT * FROM people'",
    );
    expect([stdout, stderr]).toEqual(["", expect.stringContaining("private")]);
  });

  test("an endless statement ends with its line", async () => {
    const ws = start();
    await output(ws, "sql query . 'SELECT 1'");
    expect((await ws.execute(`sql query . '${ENDLESS}'`, { timeoutSeconds: 0.3 })).exitCode).toBe(5);
    expect(await output(ws, "sql query . 'SELECT 1 AS n'")).toBe('{"n":1}\n');
    const running =
      "SELECT query FROM pg_stat_activity WHERE application_name = 'belay' AND state = 'active'";
    await vi.waitFor(async () => expect(await postgres.query(running)).toEqual([]), 30_000);
  });
});

test("PostgreSQL's own types are JSON, and a wrong login or port is named without the password", async () => {
  await postgres.query(`CREATE SCHEMA other; CREATE TABLE other.t AS
    SELECT 0.10::numeric AS n, 'NaN'::float AS f, ARRAY[1, 2] AS a, E'{"k":\\n1}'::json AS j, true AS b, '\\x00ff'::bytea AS t`);
  expect(
    await output(mount(newPostgres(), "read"), "cat other/t/rows.jsonl other/t/rows/1/1.json | head -n 1"),
  ).toBe('{"n":0.10,"f":"NaN","a":[1,2],"j":{"k": 1},"b":true,"t":"\\\\x00ff"}\n');
  const login = "postgres://belay:not-the-password@127.0.0.1";
  for (const [port, cause] of [
    [postgres.port, /Permission denied.*authentication failed/],
    [await freePort(), /ECONNREFUSED/],
  ]) {
    const said = await complaint(mount(newPostgres({ url: `${login}:${port}/postgres` }), "read"), "ls");
    expect(said).toMatch(cause);
    expect(said).not.toContain("not-the-password");
  }
});

test("SQLite reaches no other file, and makes or changes none that is not a database", async () => {
  const folder = folderWith({ "notes.txt": "not a database, but long enough to look at" });
  const ws = open({ "/db": { resource: newSQLite(), mode: "write" } }, { ask: () => true });
  for (const text of [`VACUUM INTO '${folder}/copy'`, `ATTACH '${folder}/copy' AS other`])
    for (const verb of ["query", "exec"])
      expect(await complaint(ws, `sql ${verb} /db "${text}"`)).toContain("authoriz");
  expect(await complaint(mount(newSQLite({ path: join(folder, "copy") }), "read"), "ls")).toContain(
    "no such SQLite file",
  );
  expect(await complaint(mount(newSQLite({ path: join(folder, "notes.txt") }), "read"), "ls")).toContain(
    "not a database",
  );
  expect([existsSync(join(folder, "copy")), readFileSync(join(folder, "notes.txt"), "utf8").length]).toEqual([
    false,
    42,
  ]);
});

test("belay exec mounts both, ends by itself, and a snapshot holds no password", async () => {
  const mounts = {
    "/pg": { resource: "postgres", config: { url: postgres.url } },
    "/lite": { resource: "sqlite", mode: "write", config: { path: file } },
  };
  const place = await scratch({ files: { "belay.yaml": { mounts } } });
  for (const name of ["postgres", "sqlite"]) linkAddon(place.data, name);
  const line =
    "head -n 1 /pg/public/many/rows.jsonl; head -n 1 /lite/main/many/rows.jsonl; sql exec /lite 'DELETE FROM empty'";
  expect(await place.belay(["exec", "--trust", "--approve", line])).toMatchObject({
    stdout: '{"n":1}\n{"n":1}\n0 rows changed.\n',
    stderr: "",
    exitCode: 0,
  });
  await place.belay(["workspace", "snapshot", "s.tar", "--trust"]);
  expect(place.read("s.tar")).not.toContain("word%3Aof");
  expect(await place.belay(["workspace", "restore", "s.tar", "--trust"])).toMatchObject({ exitCode: 0 });
});
