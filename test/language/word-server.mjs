// A language server that can be slow or die. To it, each word that begins with `bad` is an error.
// It writes its id and its environment to `started.log`, and starts only once there is no file `hold`.

import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { createMessageConnection } from "vscode-jsonrpc/node";

appendFileSync("started.log", `${JSON.stringify({ pid: process.pid, env: process.env })}\n`);
const connection = createMessageConnection(process.stdin, process.stdout);

function publish({ uri, version }, text) {
  if (text.includes("crash")) process.exit(1);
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
  publish(textDocument, textDocument.text),
);
connection.onNotification("textDocument/didChange", ({ textDocument, contentChanges }) =>
  publish(textDocument, contentChanges[0].text),
);
connection.listen();
