import { rmSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { BELAY, scratch, serve } from "../support/scratch.ts";
import { answer } from "./openapi-support.ts";

const TOKEN = "dummy-pets-token";

const PETS = `openapi: 3.0.3
info: { title: Pets, version: 2.0.0 }
security: [{ bearer: [] }]
paths:
  /pets:
    get:
      operationId: listPets
      summary: List the pets
      description: |
        Newest first.
      parameters:
        - { name: limit, in: query, schema: { type: integer, default: 20 } }
        - { name: sold, in: query, description: Sold or not, schema: { type: boolean } }
    post:
      operationId: addPet
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Pet" }
  /pets/{petId}:
    delete:
      operationId: deletePet
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  schemas:
    Pet:
      properties:
        name: { type: string }
        mother: { $ref: "#/components/schemas/Pet" }
`;

async function project({
  handle = answer(200, [{ id: 1, name: "Rex" }]),
  config = {},
  document = PETS,
} = {}) {
  const server = await serve(handle);
  const pets = {
    openapi: "./pets.yaml",
    config: { base_url: `${server.url}/v1/`, token: "$" + "{PETS_TOKEN}", ...config },
  };
  const place = await scratch({
    files: { "pets.yaml": document, "belay.yaml": { clis: { pets } } },
    env: { PETS_TOKEN: TOKEN },
  });
  const pet = (args, options) => place.belay(["run", "--trust", "pets", ...args], options);
  return { ...place, ...server, pets: pet };
}

test.each([
  ["as written", PETS],
  ["with a BOM and CRLF", `\ufeff${PETS.replaceAll("\n", "\r\n")}`],
])("a document %s becomes a command line", async (_how, document) => {
  const { pets, requests } = await project({ document });
  expect((await pets(["list-pets"])).stdout).toBe("ID  NAME\n1   Rex\n");
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ["/v1/pets", `Bearer ${TOKEN}`],
  ]);
  expect((await pets(["list-pets", "--help"])).stdout).toBe(
    [
      "usage: pets list-pets [--limit N] [--sold[={true,false}]] [-h]",
      "",
      "List the pets",
      "Newest first.",
      "",
      "options:",
      "  --limit N              (server default: 20)",
      "  --sold[={true,false}]  Sold or not",
      "  --cursor CURSOR        start at this page: the nextCursor of the one before",
      "  --all                  fetch every page",
      "  -h, --help             show this help message and exit",
      "",
      "GET /pets",
      "",
    ].join("\n"),
  );
});

test("a DELETE waits for a person, and its retry line runs it", async () => {
  const { pets, shell, requests } = await project({ handle: answer(204) });
  const asked = await pets(["delete-pet", "it's 7", "--json"]);
  expect([asked.exitCode, asked.json.error.code, requests.length]).toEqual([3, "APPROVAL_REQUIRED", 0]);
  expect((await shell(asked.json.error.retry)).json).toEqual({ ok: true, status: 204 });
  expect(requests.map(({ method, url }) => `${method} ${url}`)).toEqual(["DELETE /v1/pets/it's%207"]);
});

test("a pipe is the body only when the line gives none", async () => {
  const { shell, requests } = await project();
  await shell(`echo '{"name":"Piped"}' | belay run --trust pets add-pet`);
  const loop = await shell(
    "printf 'A\\nB\\n' | while read name; do belay run --trust pets add-pet --name $name; done",
  );
  expect(loop.stderr).toBe("");
  expect(requests.map(({ body }) => body)).toEqual(['{"name":"Piped"}', '{"name":"A"}', '{"name":"B"}']);
});

test("a binary response reaches a file byte for byte", async () => {
  const bytes = Buffer.from([0x89, 0x50, 0, 0xff, 0x0d, 0x0a]);
  const { shell, read } = await project({ handle: answer(200, bytes, { "content-type": "image/png" }) });
  await shell("belay run --trust pets list-pets > out.png");
  expect(read("out.png", null)).toEqual(bytes);
});

test("a secret that the server echoes is neither printed nor stored, and other headers stay readable", async () => {
  const { pets, stored } = await project({
    config: {
      headers: {
        "X-Session": "Id dummy-session-id",
        "X-Tenant": "$" + "{TENANT}",
        "X-Version": "2026-01-01",
      },
    },
    handle(request, response) {
      const {
        authorization,
        "x-session": session,
        "x-tenant": tenant,
        "x-version": version,
      } = request.headers;
      answer(401, { message: `${authorization} ${session.slice(3)} ${tenant} ${version}` })(
        request,
        response,
      );
    },
  });
  const run = await pets(["list-pets", "--json"], { env: { TENANT: "dummy-tenant" } });
  expect([run.exitCode, run.json.error.code]).toEqual([4, "UNAUTHENTICATED"]);
  expect(run.json.error.details).toEqual({
    status: 401,
    body: { message: "Bearer <REDACTED> <REDACTED> <REDACTED> 2026-01-01" },
  });
  expect(run.stdout + JSON.stringify(stored())).not.toContain("dummy-");
});

test("a refused document is one line and exit 2", async () => {
  const { pets, path } = await project({ document: PETS.replace("{ bearer: [] }", "{ key: [] }") });
  const { exitCode, stdout, stderr } = await pets(["--help"]);
  expect([exitCode, stdout]).toEqual([2, ""]);
  expect(stderr).toBe(
    `belay run: ${path("pets.yaml")}: security: there is no scheme 'key'. Declare it under components.securitySchemes.\n`,
  );
});

test("the cache is used, follows the document, and may be damaged or lost", async () => {
  const { pets, stored, write, data } = await project();
  const version = async () => (await pets(["--version"])).stdout;
  await version();
  const [[file, text]] = Object.entries(stored());
  const entry = JSON.parse(text);
  const marked = { ...entry, api: { ...entry.api, version: "cached" } };
  write(file, marked);
  expect(await version()).toBe("pets cached\n");

  for (const unusable of [text.slice(0, 50), { ...marked, version: 99 }, { ...marked, belay: "0.0.1" }]) {
    write(file, unusable);
    expect([await version(), stored()]).toEqual(["pets 2.0.0\n", { [file]: text }]);
  }
  write("pets.yaml", PETS.replace("2.0.0", "2.1.0"));
  expect(await version()).toBe("pets 2.1.0\n");
  rmSync(join(data, "cache"), { recursive: true });
  write(join(data, "cache"), "a file, so that no entry can be written");
  expect(await version()).toBe("pets 2.1.0\n");
});

test("over MCP the operations are tools, and false is sent as false", async () => {
  const { env, project: cwd, requests } = await project();
  const client = new Client({ name: "test", version: "1.0.0" });
  const args = [BELAY, "run", "--trust", "pets", "--mcp"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd }));
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  expect(
    tools.map(({ name, annotations }) => [name, annotations.readOnlyHint, annotations.destructiveHint]),
  ).toEqual([
    ["list-pets", true, false],
    ["add-pet", false, false],
    ["delete-pet", false, true],
  ]);
  const result = await client.callTool({ name: "list-pets", arguments: { limit: 5, sold: false } });
  expect(result.structuredContent).toEqual({ count: 1, items: [{ id: 1, name: "Rex" }] });
  expect(requests[0].url).toBe("/v1/pets?limit=5&sold=false");
});
