import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch, serve } from "../support/scratch.ts";
import { addUserSkill, idsOf, projectSkill, skillText } from "./support.ts";

const skills = (place, ...args) => place.belay(["skills", ...args, "--json"]);

describe("reading a skill", () => {
  test("a colon in the description, a BOM, CRLF, and a linked folder with spaces all load", async () => {
    const text = `\uFEFF${skillText("stage", "Deploy: staging only", "# Déployer\n\nRun it.")}`;
    const place = await scratch({ files: { "my skills/é/SKILL.md": text.replaceAll("\n", "\r\n") } });
    place.write(".claude/skills/.keep", "");
    symlinkSync(place.path("my skills/é"), place.path(".claude/skills/stage"));
    expect((await skills(place, "load", "stage")).json).toEqual({
      id: "stage",
      displayName: "Déployer",
      description: "Deploy: staging only",
      source: "project",
      folder: place.path("my skills/é"),
      resources: [],
      content: "# Déployer\n\nRun it.",
    });
  });

  test("takes the open format's optional fields, and a name that is a title or is missing", async () => {
    const header = [
      "license: MIT",
      "compatibility: Needs git",
      'metadata:\n  author: acme\n  version: "1.10"',
      "allowed-tools: Bash(git add:*) Bash(jq:*) Read",
    ];
    const place = await scratch({
      files: {
        ".agents/skills/a/SKILL.md": skillText("PDF Tools", ">\n  Folded\n  text", "x", header.join("\n")),
        ".agents/skills/unnamed/SKILL.md": "---\ndescription: No name\n---\nx",
      },
    });
    expect((await skills(place, "info", "pdf-tools")).json).toMatchObject({
      description: "Folded text",
      version: "1.10",
      author: "acme",
      license: "MIT",
      allowedTools: ["Bash(git add:*)", "Bash(jq:*)", "Read"],
    });
    expect((await place.belay(["skill", "load", "unnamed"])).stdout).toBe("x\n");
  });

  test("a folder that is malformed or too large is refused with its name, and the others still work", async () => {
    const broken = {
      open: ["---\nname: open\ndescription: x\n", "no closing '---'"],
      bare: ["# Only text", "no frontmatter"],
      vague: ["---\nname: vague\n---\nx", "no description"],
      dots: [skillText("../..", "x"), "cannot be a skill's name"],
      wide: [Buffer.from(skillText("wide", "x"), "utf16le"), "UTF-16"],
      long: [skillText("long", "x", "x".repeat(300_000)), "limit of 256 KiB"],
    };
    const place = await scratch({
      files: { ...projectSkill("sound", "Fine"), ...projectSkill("heavy", "x") },
    });
    for (const [name, [text]] of Object.entries(broken)) place.write(`.belay/skills/${name}/SKILL.md`, text);
    place.write(".belay/skills/empty/notes.txt", "x");
    place.write(".belay/skills/heavy/assets/big", Buffer.alloc(33 * 2 ** 20));

    const listed = await place.belay(["skills", "list"]);
    expect(listed.stdout).toContain("sound");
    for (const [name, [, cause]] of Object.entries(broken))
      expect(listed.stderr).toMatch(new RegExp(`skills/${name}/SKILL.md.*${cause}`));
    expect(listed.stderr).toMatch(/skills\/empty: is not a skill/);
    for (const [name, cause] of [
      ["heavy", /skills\/heavy: is over a skill's limit/],
      ["vague", /skills\/vague\/SKILL.md:1: it has no description/],
    ]) {
      const { exitCode, json } = await skills(place, "load", name);
      expect([exitCode, json.error.message]).toEqual([2, expect.stringMatching(cause)]);
    }
  });

  test("a second folder with a taken name is refused, and a shelf that cannot be listed hides no other", async () => {
    const place = await scratch({
      files: {
        ...projectSkill("a", "x"),
        ".belay/skills/b/SKILL.md": skillText("a", "y"),
        ".claude/.keep": "",
      },
    });
    symlinkSync("skills", place.path(".claude/skills"));
    expect((await skills(place, "load", "b")).json.error.message).toContain("'a' is already the name of a");
    const listed = await skills(place, "list");
    expect([idsOf(listed), listed.stderr]).toEqual([
      expect.arrayContaining(["a"]),
      expect.stringContaining(".claude/skills"),
    ]);
  });

  test("`next` works from where the command was run", async () => {
    const place = await scratch();
    for (const verb of ["create", "search"]) {
      const args = ["skills", verb, "quokka", "--json", "--cwd", place.project];
      const { json } = await place.belay(args, { cwd: place.home });
      expect((await place.shell(json.next, { cwd: place.home })).stdout).toContain("# quokka");
    }
  });

  test("the project's replaces the user's, and an unknown name gets a guess", async () => {
    const place = await scratch({ files: projectSkill("quokka", "From the project") });
    addUserSkill(place, "quokka", "From the user");
    const found = await skills(place, "search", "quokka");
    expect(found.json.items).toMatchObject([{ description: "From the project", source: "project" }]);
    expect((await skills(place, "load", "quoka")).json.error).toMatchObject({
      code: "NOT_FOUND",
      message: "There is no skill 'quoka'. Did you mean 'quokka'?",
    });
  });

  test("create makes a skill that loads, and never overwrites one", async () => {
    const place = await scratch();
    const description = 'Say "hi": politely\nhooks: x';
    const { json } = await skills(place, "create", "greet", "--description", description);
    expect((await place.shell(`${json.next} --json`)).json.description).toBe('Say "hi": politely hooks: x');
    expect((await skills(place, "create", "greet")).json.error.code).toBe("ALREADY_EXISTS");
    expect((await skills(place, "create", "../Up")).exitCode).toBe(2);
  });
});

describe("resource", () => {
  const files = {
    ...projectSkill("pdf", "PDFs"),
    ".belay/skills/pdf/references/forms é.md": "Fill it.",
    ".belay/skills/pdf/assets/logo": Buffer.from([0, 255, 1]),
    ".belay/skills/pdf/.env": "TOKEN=private",
    "private.txt": "private",
  };

  test("gives text and bytes as they are", async () => {
    const place = await scratch({ files });
    const text = await skills(place, "resource", "pdf", "./references/forms é.md".normalize("NFD"));
    expect(text.json.content).toBe("Fill it.");
    await place.shell("belay skills resource pdf assets/logo > copy");
    expect([...place.read("copy", null)]).toEqual([0, 255, 1]);
  });

  test("gives SKILL.md and a whole path in the folder, which load names, after packages are installed there", async () => {
    const place = await scratch({ files });
    const folder = place.path(".belay/skills/pdf");
    place.write(`${folder}/scripts/node_modules/a/index.js`, "");
    place.write(`${folder}/.venv/bin/activate`, "");
    symlinkSync(process.execPath, `${folder}/.venv/bin/python`);
    expect((await place.belay(["skills", "load", "pdf"])).stdout).toContain(
      `Its files: assets/logo, references/forms é.md. Print one with 'belay skills resource pdf PATH'. They are in ${folder},`,
    );
    const read = async (path) => (await skills(place, "resource", "pdf", path)).json;
    expect((await read("SKILL.md")).content).toBe(skillText("pdf", "PDFs"));
    expect((await read(`${folder}/references/forms é.md`)).content).toBe("Fill it.");
    expect((await read(`${folder}/../../../private.txt`)).error.message).toContain("is outside the skill");
  });

  test("cannot leave its skill's folder by a path or a link, nor give a secret file", async () => {
    const place = await scratch({ files });
    for (const path of [
      "../../../private.txt",
      place.path("private.txt"),
      "references/../../../../private.txt",
      ".env",
    ])
      expect((await skills(place, "resource", "pdf", path)).json.error.code).toBe("NOT_FOUND");
    symlinkSync(place.path("private.txt"), place.path(".belay/skills/pdf/link"));
    expect((await skills(place, "resource", "pdf", "link")).json.error.message).toMatch(
      /pdf\/link: is a link that leads out/,
    );
  });

  test("a project's link to a skill elsewhere waits for trust", async () => {
    const place = await scratch({
      files: { "../elsewhere/SKILL.md": skillText("far", "Elsewhere"), ".belay/skills/.keep": "" },
    });
    symlinkSync(place.path("../elsewhere"), place.path(".belay/skills/far"));
    expect((await skills(place, "load", "far")).json.error.message).toContain("not trusted yet");
    await place.belay(["trust"]);
    expect((await skills(place, "load", "far")).json.content).toBe("Steps of far.");
  });
});

describe("search", () => {
  const files = {
    ...projectSkill("feed-wombats", "Feeding wombats at the zoo"),
    ...projectSkill("zoo-rota", "Who works when", "Mondays: somebody feeds the wombat and the crème brûlée."),
    ...projectSkill("paint-fences", "塗装の手順"),
  };

  test("without embeddings it matches stems, accents and bodies, and says so", async () => {
    const place = await scratch({ files });
    const found = await skills(place, "search", "wombat");
    expect(idsOf(found)).toEqual(["feed-wombats", "zoo-rota"]);
    expect(found.json).toMatchObject({ ranking: "full-text", next: "belay skills load feed-wombats" });
    expect(idsOf(await skills(place, "search", "wombat", "--limit", "1"))).toEqual(["feed-wombats"]);
    expect(idsOf(await skills(place, "search", "BRULEE"))).toEqual(["zoo-rota"]);
    expect(idsOf(await skills(place, "search", "塗装"))).toEqual(["paint-fences"]);
    const none = await place.belay(["skills", "search", "xylophone"]);
    expect([none.exitCode, none.stdout]).toEqual([
      0,
      expect.stringMatching(/No skill matches.*full text only.*addons install embeddings/s),
    ]);
  });

  test("the cached index follows an edit and a removal, and a damaged one is made again", async () => {
    const place = await scratch({ files });
    await skills(place, "search", "wombat");
    place.write(
      ".belay/skills/feed-wombats/SKILL.md",
      skillText("feed-wombats", "Feeding numbats at the zoo"),
    );
    expect(idsOf(await skills(place, "search", "numbat"))).toEqual(["feed-wombats"]);
    rmSync(place.path(".belay/skills/feed-wombats"), { recursive: true });
    expect(idsOf(await skills(place, "search", "wombat"))).toEqual(["zoo-rota"]);
    const cache = join(place.data, "cache/skills");
    for (const name of readdirSync(cache)) place.write(join(cache, name), "damaged");
    expect(idsOf(await skills(place, "search", "wombat"))).toEqual(["zoo-rota"]);
  });

  /** An endpoint that knows two topics, and answers out of order. */
  async function withEndpoint() {
    const vectorOf = (text) => [/wombats|marsupial/.test(text), /fences|brush/.test(text), 0.1].map(Number);
    const endpoint = await serve(({ body }, response) => {
      const data = JSON.parse(body).input.map((text, index) => ({
        index,
        embedding: text === "marsupial" ? [1, 0, 0] : vectorOf(text),
      }));
      response.end(JSON.stringify({ data: data.reverse() }));
    });
    const place = await scratch({
      files,
      settings: { embeddingModel: "openai/text-embedding-3-small" },
      env: { OPENAI_API_URL: endpoint.url, OPENAI_API_KEY: "dummy-embedding-key" },
    });
    return { place, endpoint };
  }

  test("a provider's endpoint finds a skill that shares no word, and embeds each skill once", async () => {
    const { place, endpoint } = await withEndpoint();
    const found = await skills(place, "search", "marsupial");
    expect(found.json).toMatchObject({
      count: 1,
      ranking: "meaning",
      model: "openai/text-embedding-3-small",
    });
    expect(idsOf(found)).toEqual(["feed-wombats"]);
    expect(endpoint.requests[0]).toMatchObject({
      url: "/v1/embeddings",
      headers: { authorization: "Bearer dummy-embedding-key" },
    });

    endpoint.requests.length = 0;
    addUserSkill(place, "varnish", "With a brush");
    await skills(place, "search", "marsupial");
    expect(endpoint.requests.map(({ body }) => JSON.parse(body).input)).toEqual([
      ["marsupial"],
      ["varnish: With a brush"],
    ]);
  });

  test("an endpoint that fails leaves full text, a warning and no key", async () => {
    const { place } = await withEndpoint();
    const refusing = await serve((_, response) => response.writeHead(401).end("bad key dummy-embedding-key"));
    const found = await place.belay(["skills", "search", "wombat", "--json"], {
      env: { OPENAI_API_URL: refusing.url },
    });
    expect([found.json.ranking, idsOf(found)[0]]).toEqual(["full-text", "feed-wombats"]);
    expect(found.stderr).toMatch(/embedding model failed.*HTTP 401/);
    expect(found.stderr).not.toContain("dummy-embedding-key");
  });

  test("the add-on refuses a model that is not the pinned one, and leaves nothing", async () => {
    const hub = await serve(({ url }, response) =>
      url === "/moved"
        ? response.end("not the model")
        : response.writeHead(302, { location: "/moved" }).end(),
    );
    const place = await scratch({ env: { HF_ENDPOINT: hub.url } });
    const { json } = await place.belay(["addons", "install", "embeddings", "--json"]);
    expect(json.error).toMatchObject({
      code: "DOWNLOAD_FAILED",
      message: expect.stringContaining("sent another"),
    });
    expect(readdirSync(join(place.data, "addons"))).toEqual([]);
  });
});
