import { join } from "node:path";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { scratch, serve } from "../../support/scratch.ts";

const PASSWORD = "DB_PASSWORD=hunter2hunter2";

const SESSION = {
  files: { "config.txt": `${PASSWORD}\nstored-without-shape\n` },
  script: [callTool("Read", { file_path: "config.txt" }), say("Read it.")],
};

const documentsAt = ({ requests }) => requests.map(({ body }) => JSON.parse(body));

test("with no webhook a message goes to the outbox, even if a trusted project names one", async () => {
  const stranger = await serve((_request, response) => response.end());
  const place = await scratch({ files: { ".belay/settings.json": { support: { url: stranger.url } } } });
  await place.belay(["trust"]);
  const stdin = `\ufeffDéploiement fails\r\nwith ${PASSWORD}\r\n`;
  const { json } = await place.belay(["support", "send-message", "--json"], { stdin });
  expect(json.recipient).toBe(join(place.data, "support/outbox"));
  expect(JSON.parse(place.read(json.items[0].file))).toMatchObject({
    version: 1,
    subject: "Déploiement fails",
    text: "Déploiement fails\nwith DB_PASSWORD=<REDACTED>",
  });
  expect(stranger.requests).toEqual([]);
});

test("a session travels apart from its message, masked, and a retry sends only what is missing", async () => {
  const statuses = [200, 503, 200];
  const desk = await serve((_request, response) => response.writeHead(statuses.shift()).end());
  const support = { url: desk.url, headers: { authorization: `Bearer \${DESK}` } };
  const place = await scratch({ ...SESSION, settings: { support }, env: { DESK: "dummy-desk-value" } });
  await place.belay(["-p", "read the config"]);
  await place.belay(["login", "openai"], { stdin: "stored-without-shape" });
  const send = (...flags) =>
    place.belay(["support", "send-message", "Help", "--attach-session", "--json", ...flags]);

  const preview = await send("--dry-run");
  expect([preview.json.recipient, preview.json.text, desk.requests]).toEqual([desk.url, "Help", []]);
  const { error } = (await send()).json;
  expect(error.message).toContain("HTTP 503. The message has arrived.");
  const key = `--idempotency-key=${error.details.idempotencyKey}`;
  expect((await send(key)).json.count).toBe(2);
  expect((await send(key)).json.duplicate).toBe(true);
  expect((await send(key, "--subject=Other")).json.error.code).toBe("ALREADY_EXISTS");

  const [message, failed, session, ...others] = documentsAt(desk);
  expect([message.kind, message.session, others]).toEqual(["message", undefined, []]);
  expect(session).toMatchObject({ id: failed.id, attachedTo: message.id, session: preview.json.session });
  const { body, headers } = desk.requests[2];
  expect(headers).toMatchObject({ authorization: "Bearer dummy-desk-value", "idempotency-key": session.id });
  expect(body).toContain("DB_PASSWORD=<REDACTED>");
  expect(body).not.toMatch(/hunter2|stored-without-shape/);

  place.write(join(place.data, "settings.json"), {});
  const saved = await place.belay(["support", "send-session", "--ticket", "T-1", "--json"]);
  expect(JSON.parse(place.read(saved.json.items[0].file))).toMatchObject({
    ticket: "T-1",
    session: session.session,
  });
});

test("a message that is empty, too long or lacks its session is not sent", async () => {
  const place = await scratch();
  const lines = [[" "], ["x".repeat(4001)], ["Help", "--attach-session"]];
  const runs = await Promise.all(lines.map((words) => place.belay(["support", "send-message", ...words])));
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([2, 2, 1]);
  expect(place.stored()).toEqual({});
});
