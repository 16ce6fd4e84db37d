import { existsSync, readFileSync } from "node:fs";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { notesServer } from "./notes.mjs";

const extraTools = existsSync("tools.json") ? JSON.parse(readFileSync("tools.json", "utf8")) : [];
const resources = process.argv.includes("--resources");
const legacy = process.argv.includes("--modern-only") ? "reject" : "serve";

serveStdio(() => notesServer({ extraTools, resources }), { legacy });
