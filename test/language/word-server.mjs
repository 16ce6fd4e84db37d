// A language server that can be slow or die. To it, each word that begins with `bad` is an error, and so is `use NAME` while the
// file `NAME.words` is open and empty.
// It writes its id and its environment to `started.log`, and starts only once there is no file `hold`.

import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { createMessageConnection } from "vscode-jsonrpc/node";

appendFileSync("started.log", `${JSON.stringify({ pid: process.pid, env: process.env })}\n`);
const connection = createMessageConnection(process.stdin, process.stdout);

const documents = new Map();

const isEmpty = (name) =>
  [...documents].some(([uri, { text }]) => uri.endsWith(`/${name}.words`) && !text.trim());

function update({ uri, version }, text) {
  if (text.includes("crash")) process.exit(1);
  documents.set(uri, { uri, version, text });
  for (const document of documents.values()) publish(document);
}

function publish({ uri, version, text: written }) {
  const text = written.replace(/use (\w+)/g, (use, name) => (isEmpty(name) ? "bad-use" : use));
  const diagnostics = text.split("\n").flatMap((content, line) =>
    [...content.matchAll(/\b(bad|odd)\S*/g)].map(([word, kind]) => ({
      range: { start: { line, character: 0 }, end: { line, character: 1 } },
      severity: kind === "bad" ? 1 : 2,
      message: `${word} is no word`,
    })),
  );
  connection.sendNotification("textDocument/publishDiagnostics", { uri, version, diagnostics });
}

connection.onRequest("initialize", async () => {
  while (existsSync("hold")) await setTimeout(10);
  return { capabilities: { textDocumentSync: 1 } };
});
connection.onNotification("textDocument/didOpen", ({ textDocument }) =>
  update(textDocument, textDocument.text),
);
connection.onNotification("textDocument/didChange", ({ textDocument, contentChanges }) =>
  update(textDocument, contentChanges[0].text),
);
connection.onNotification("textDocument/didClose", ({ textDocument }) => documents.delete(textDocument.uri));
connection.listen();
