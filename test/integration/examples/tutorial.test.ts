import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { blocksIn } from "../../docs/pages.ts";
import { scriptCalls } from "../../support/calls.ts";
import { scratch, serve } from "../../support/scratch.ts";

const blocksOf = (name, language) =>
  blocksIn(language)
    .filter(({ page }) => page === name)
    .map(({ text }) => text);

/** An npm registry that holds only what is published to it. */
async function registry() {
  let published = null;
  const server = await serve(({ method, url, body }, response) => {
    if (method === "PUT") published = JSON.parse(body);
    const path = decodeURIComponent(url);
    if (!published || !path.startsWith(`/${published.name}`)) return response.writeHead(404).end("{}");
    const [tarball] = Object.values(published._attachments);
    response.end(path.endsWith(".tgz") ? Buffer.from(tarball.data, "base64") : JSON.stringify(published));
  });
  const npmrc = [
    `registry=${server.url}/`,
    `${server.url.replace("http:", "")}/:_authToken=dummy`,
    ...["update-notifier=false", "audit=false", "fund=false"],
  ];
  return { ...server, npmrc: npmrc.join("\n") };
}

test("the tutorial goes from belay new to a published program, which runs without Belay", async () => {
  const [begin, extend, publish, install, giveToAgent, ...untested] = blocksOf("docs/tutorial.md", "sh");
  expect(untested).toEqual([]);
  const { npmrc, requests } = await registry();
  const place = await scratch({ files: { "../home/.npmrc": npmrc } });
  async function follow(lines, folder) {
    const run = await place.shell(`set -eo pipefail\n${lines}`, { cwd: place.path(folder) });
    expect(run).toMatchObject({ exitCode: 0 });
    return run.stdout;
  }

  expect(await follow(begin, ".")).toMatch(/pass 2.*"text": ?"buy rope"/s);
  const [load] = blocksOf("docs/tutorial.md", "ts");
  const source = place.read("notes/program.ts").replace("export const PROGRAM", `${load}\n$&`);
  place.write("notes/program.ts", source.replace("subcommands: [", "$&load, "));
  expect(await follow(extend, "notes")).toContain('{"added":"wash the van"}\n{"added":"call Ada"}\n');
  await follow(publish, "notes");

  rmSync(place.path("notes"), { recursive: true });
  const elsewhere = join(place.root, "elsewhere");
  mkdirSync(elsewhere);
  expect(await follow(install, elsewhere)).toMatch(/1\.0\.0.*pack the tent/s);
  const asked = new Set(requests.map(({ url }) => decodeURIComponent(url).split("/-/")[0]));
  expect(asked).toEqual(new Set(["/@ada/notes", "/@napi-rs/keyring"]));

  scriptCalls(place, [["Bash", { command: "notes list --jsonl" }]]);
  expect(await follow(giveToAgent, elsewhere)).toContain("pack the tent");
  expect(place.results()).toEqual(['{"number":1,"text":"pack the tent"}']);
}, 240_000);
