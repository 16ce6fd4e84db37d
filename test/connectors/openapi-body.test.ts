import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ID, install, LIST, OBJECT, refusal, single, TEXT } from "./openapi-support.ts";

const taking = (content, required = true) => single("POST /a", { requestBody: { required, content } });

describe("a JSON body", () => {
  const base = { required: ["id", "name"], properties: { id: { ...ID, readOnly: true }, name: TEXT } };
  const properties = {
    owner_id: ID,
    weight: { type: "number" },
    sold: { type: "boolean" },
    nicknames: LIST,
    home: OBJECT,
    toys: { type: "array", items: OBJECT },
    label: { oneOf: [TEXT, OBJECT] },
    note: {},
    ["__proto__"]: TEXT,
  };
  const kinds = ["cat", "dog"].map((kind) => ({ required: ["kind"], properties: { kind: { const: kind } } }));
  const document = taking({
    "application/xml": {},
    "application/json": { schema: { allOf: [base, { properties }], oneOf: kinds } },
  });

  test.each([
    [
      ["--owner-id=9007199254740993", "--weight=.5", "--sold=false"],
      '"owner_id":9007199254740993,"weight":0.5,"sold":false',
    ],
    [["--nicknames=a", "--nicknames=b", '--home={"a":null}'], '"nicknames":["a","b"],"home":{"a":null}'],
    [['--nicknames=["a","b"]', "--toys=[]"], '"nicknames":["a","b"],"toys":[]'],
    [["--nicknames=[1]", '--toys={"a":1}'], '"nicknames":["[1]"],"toys":[{"a":1}]'],
    [["--label=7", "--note=7"], '"label":"7","note":7'],
    [['--label={"a":1}', "--note=seven"], '"label":{"a":1},"note":"seven"'],
    [['--proto=","admin":true', "--kind=dog"], '"__proto__":"\\",\\"admin\\":true","kind":"dog"'],
  ])("is built from %j", async (words, members) => {
    const { body, headers } = await (await install(document)).sent(["go", "--name=007", ...words]);
    expect([headers["content-type"], body]).toEqual(["application/json", `{"name":"007",${members}}`]);
  });

  test("can be given whole, in any type on offer", async () => {
    const pets = await install(document);
    const exact = '{"id":9007199254740993}';
    expect((await pets.sent(["go", "--body", exact], { stdin: "ignored" })).body).toBe(exact);
    expect((await pets.sent(["go", "--body", "-"], { stdin: `\ufeff${exact}\r\n` })).body).toBe(exact);
    const { body, headers } = await pets.sent(["go", "--content-type=application/xml"], { stdin: "<pet/>" });
    expect([headers["content-type"], body]).toEqual(["application/xml", "<pet/>"]);
  });

  test.each([
    [[], "The body needs --name."],
    [["--sold"], "The body needs --name."],
    [["--name=a", "--id=1"], "unrecognized option '--id'"],
    [["--name=a", "--kind=cow"], "'cow'"],
    [["--name=a", '--home={},"admin":true'], "--home must be a JSON object"],
    [["--name=a", "--body={}"], "--name sets one field, and --body is for a whole body"],
    [["--name=a", "--content-type=application/xml"], "--content-type is for a whole body"],
    [["--body={name}"], "--body is not valid JSON"],
    [["--body=-"], "nothing was piped"],
    [["--body=x", "--content-type=a/b\nX-Admin: 1"], "--content-type must be a media type"],
  ])("refuses %j", async (words, cause) => {
    expect(await refusal(await install(document), ["go", ...words])).toContain(cause);
  });

  test("gives --body to a field of that name, and is left out when optional", async () => {
    const schema = { properties: { body: TEXT, state: TEXT } };
    const pets = await install(taking({ "application/merge-patch+json": { schema } }, false));
    expect((await pets.sent(["go", "--body", "Thanks"])).body).toBe('{"body":"Thanks"}');
    expect((await pets.sent(["go", '--request-body={"state":"shut"}'])).body).toBe('{"state":"shut"}');
    expect(await refusal(pets, ["go", '--body={"state":"shut"}'])).toContain("--request-body");
    const { body, headers } = await pets.sent(["go"]);
    expect([headers["content-type"], body]).toEqual([undefined, ""]);
  });
});

test("a form is encoded the same from options, from JSON and by hand", async () => {
  const schema = { properties: { name: TEXT, tags: LIST, home: OBJECT, meta: OBJECT } };
  const pets = await install(
    taking({ "application/x-www-form-urlencoded": { schema, encoding: { meta: { style: "deepObject" } } } }),
  );
  const encoded = "name=a%26b&tags=x&tags=y&home=%7B%7D&meta%5Bk%5D=1";
  const lines = [
    ["--name=a&b", "--tags=x", "--tags=y", "--home={}", '--meta={"k":1}'],
    ["--body", JSON.stringify({ name: "a&b", tags: ["x", "y"], home: {}, meta: { k: 1 } })],
    ["--body", encoded],
  ];
  for (const words of lines) expect((await pets.sent(["go", ...words])).body).toBe(encoded);
});

describe("a multipart body", () => {
  const photos = { type: "array", items: { type: "string", format: "binary" } };
  const document = taking({
    "multipart/form-data": { schema: { properties: { note: TEXT, home: OBJECT, photos } } },
  });

  /** The parts as Node's own parser reads them. */
  async function partsOf({ body, headers }) {
    const form = await new Response(body, {
      headers: { "content-type": headers["content-type"] },
    }).formData();
    const describePart = async ([name, part]) =>
      typeof part === "string" ? [name, part] : [name, await part.text(), part.name, part.type];
    return Promise.all([...form].map(describePart));
  }

  test("carries fields, files and a pipe", async () => {
    const pets = await install(document);
    writeFileSync(join(pets.home, 'a"b.png'), "pixels");
    const words = ["go", "--note=one\ntwo", '--home={"a":1}', '--photos=a"b.png', "--photos=-"];
    expect(await partsOf(await pets.sent(words, { stdin: "piped" }))).toEqual([
      ["note", "one\ntwo"],
      ["home", '{"a":1}'],
      ["photos", "pixels", 'a"b.png', "image/png"],
      ["photos", "piped", "photos", "application/octet-stream"],
    ]);
    expect(await refusal(pets, ["go", "--photos=lost.png"])).toContain("--photos: there is no file");
  });

  test("reads no file that JSON names, and none of Belay's own", async () => {
    const pets = await install(document);
    mkdirSync(join(pets.home, "belay"), { recursive: true });
    writeFileSync(join(pets.home, "belay/private.json"), "dummy");
    symlinkSync("belay/private.json", join(pets.home, "link.png"));
    expect((await pets.run(["go", "--photos=link.png"])).exitCode).toBe(126);
    const [[, content]] = await partsOf(await pets.sent(["go", '--body={"photos":"link.png"}']));
    expect([content, pets.requests.length]).toEqual(["link.png", 1]);
  });
});

test("a raw body is sent as it is", async () => {
  const pets = await install(taking({ "image/*": {} }));
  const { body, headers } = await pets.sent(["go", "--content-type=image/png"], { stdin: "\ufeff a\r\n" });
  expect([headers["content-type"], body]).toEqual(["image/png", "\ufeff a\r\n"]);
  expect((await pets.sent(["go", "--body=x"])).headers["content-type"]).toBe("application/octet-stream");
  expect(await refusal(pets, ["go"])).toBe("This needs a body. Give it with --body or standard input.\n");
});
