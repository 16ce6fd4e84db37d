import { expect, test } from "vitest";
import { inputOptions } from "../../src/connectors/input-options.ts";
import { serve } from "../support/scratch.ts";
import { answer, install, refusal, single, TEXT } from "./openapi-support.ts";

const ROWS = [1, 2, 3, 4, 5].map((id) => ({ id, name: `pet ${id}` }));
const from = (start) => ROWS.slice(start, start + 2);
const isLast = (start) => start + 2 >= ROWS.length;

/** `reply` gets the query and the path, and gives the body and the headers. */
function pets(names, reply, { rest = {}, config = {} } = {}) {
  const parameters = names.map((name) => ({ name, in: "query", schema: TEXT }));
  return install(single("GET /pets", { parameters }, rest), {
    config,
    handle(request, response) {
      const { searchParams, pathname } = new URL(request.url, "http://pets");
      answer(200, ...reply(Object.fromEntries(searchParams), pathname))(request, response);
    },
  });
}

const linked = (start, link) => [from(start), isLast(start) ? {} : { link: `<${link}>; rel="next"` }];

/** Servers that say where the next page is. */
const STATED = {
  "a Link header": [[], ({ at = 0 }) => linked(+at, `/pets?at=${+at + 2}`)],
  "a Link to another path": [["page"], ({ page = 0 }) => linked(page * 2, `/v/7/pets?page=${+page + 1}`)],
  "a Link that is always sent": [
    [],
    ({ at = 0 }) => [from(+at), { link: `<?at=${+at + 2}>; rel="next"; results="${!isLast(+at)}"` }],
  ],
  "a Link beside an object": [
    [],
    ({ at = 0 }) => [{ ok: true, data: from(+at) }, linked(+at, `?at=${+at + 2}`)[1]],
  ],
  "a URL in the body": [
    [],
    ({ at = 0 }) => [{ value: from(+at), "@odata.nextLink": isLast(+at) ? null : `/pets?at=${+at + 2}` }],
  ],
  "its own cursor": [
    ["cursor"],
    ({ cursor = "a+0" }) => {
      const at = +cursor.split("+")[1];
      return [{ pets: from(at), response_metadata: { next_cursor: isLast(at) ? "" : `a+${at + 2}` } }];
    },
  ],
  "a page token": [
    ["pageToken"],
    ({ pageToken: at = 0 }) => [{ items: from(+at), nextPageToken: isLast(+at) ? undefined : `${+at + 2}` }],
  ],
  "the last id": [
    ["starting_after"],
    ({ starting_after: at = 0 }) => [{ data: from(+at), has_more: !isLast(+at) }],
  ],
};

/** Servers that only take a number. */
const COUNTED = {
  "pages from 1": [["page"], ({ page = 1 }) => [from((page - 1) * 2)]],
  "pages from 0": [["page"], ({ page = 0 }) => [from(page * 2)]],
  "everything, unless a page is named": [["page"], ({ page }) => [page ? from((page - 1) * 2) : ROWS]],
  "a page that is ignored": [["page"], () => [ROWS]],
  "the last page for ever": [["page"], ({ page = 1 }) => [from((Math.min(page, 3) - 1) * 2)]],
  "an offset and a total": [["offset"], ({ offset = 0 }) => [from(+offset), { "x-total-count": "5" }]],
};

test.each(Object.entries({ ...STATED, ...COUNTED }))(
  "--all gives each row once, with %s",
  async (_name, how) => {
    const { json } = await (await pets(...how)).run(["go", "--all", "--fields", "id", "--json"]);
    expect(json).toEqual({ count: 5, items: ROWS.map(({ id }) => ({ id })) });
  },
);

test.each(Object.entries(STATED))("next leads through every page, with %s", async (_name, how) => {
  const api = await pets(...how);
  const rows = [];
  for (let argv = ["go", "--json"]; argv; ) {
    const { json } = await api.run(argv);
    rows.push(...Object.values(json).find(Array.isArray));
    if (json.nextCursor) expect(json.next).toContain(`--cursor=${json.nextCursor}`);
    argv = json.nextCursor && ["go", "--json", "--cursor", json.nextCursor];
  }
  expect(rows).toEqual(ROWS);
});

test("a list that cannot be finished fails, and no request leaves the origin", async () => {
  const other = await serve(answer(200, []));
  const faults = [
    [() => linked(0, `${other.url}/pets?at=2`), `its next page is at ${other.url}`],
    [() => linked(0, "/pets?at=2"), "in a circle"],
    [() => [{ data: from(0), has_more: true }], "does not say how"],
    [({ at }) => [{ data: from(0), has_more: true, next: at ? null : "?at=2" }], "does not say how"],
    [() => [from(0), { "x-total-count": "5" }], "does not say how"],
    [({ at }) => (at ? ["down for repairs"] : linked(0, "?at=2")), "does not hold one list"],
  ];
  for (const [reply, reason] of faults) {
    const api = await pets([], reply, { config: { token: "a-dummy-token" } });
    const { exitCode, json } = await api.run(["go", "--all", "--json"]);
    expect([exitCode, json.error.message]).toEqual([1, expect.stringContaining(reason)]);
  }
  expect(other.requests).toEqual([]);
});

test("a cursor holds no credential, and leads to no other operation", async () => {
  const rest = {
    components: { securitySchemes: { key: { type: "apiKey", in: "query", name: "key" } } },
    security: [{ key: [] }],
  };
  const reply = ({ at = 0, key }) => linked(+at, `/pets?key=${key}&at=${+at + 2}`);
  const api = await pets([], reply, { rest, config: { apiKey: "a-dummy-key" } });
  expect((await api.run(["go", "--json"])).json.nextCursor).toBe("at=2");
  expect((await api.sent(["go", "--cursor", "at=2"])).url).toBe("/pets?at=2&key=a-dummy-key");
  expect((await api.sent(["go", "--cursor", "/admin?at=2"])).url).toMatch(/^\/pets\?/);
  for (const cursor of ["2", "key=another", "_method=DELETE"])
    expect(await refusal(api, ["go", "--cursor", cursor])).toContain("nextCursor");
});

test("--all leaves what is no list as it is", async () => {
  const pet = { id: 1, tags: ["old"] };
  expect((await (await pets([], () => [pet])).run(["go", "--all", "--json"])).json).toEqual(pet);
  expect((await (await pets([], () => ["words"])).run(["go", "--all"])).stdout).toBe("words");
});

test("a parameter keeps its name beside the global flags that give way", async () => {
  const names = ["all", "cursor", "fields", "jsonl"];
  const api = await pets(names, () => [ROWS]);
  const { json } = await api.run(["go", "--json", ...names.flatMap((name) => [`--${name}`, "x"])]);
  expect([json.items, api.requests[0].url]).toEqual([ROWS, "/pets?all=x&fields=x&jsonl=x&cursor=x"]);
  const { options } = inputOptions({ properties: Object.fromEntries(names.map((name) => [name, TEXT])) });
  expect(options.map(({ long }) => long.slice(2))).toEqual([...names, "input"]);
});
