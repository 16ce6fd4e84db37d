// Runs an agent on the scripted model, and prints what it sent. It is started in a network namespace of its own,
// where nothing else can be reached. Standard input has the agent's `argv` and `env`, and the model's `script`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { json, text } from "node:stream/consumers";
import { requireLoopbackOnly } from "../../bench/agent/launch.mjs";
import { startScriptedModel } from "../../dist/lib/testing.js";

requireLoopbackOnly();
const { argv, env, script } = await json(process.stdin);
const model = await startScriptedModel(script);
const agent = spawn(argv[0], argv.slice(1), {
  env: { ...env, ...model.env, ANTHROPIC_API_URL: undefined, ANTHROPIC_BASE_URL: model.url },
  stdio: ["ignore", "pipe", "pipe"],
});
const [stdout, stderr, [exitCode]] = await Promise.all([
  text(agent.stdout),
  text(agent.stderr),
  once(agent, "close"),
]);
await model.close();
console.log(
  JSON.stringify({ exitCode, output: stdout + stderr, requests: model.requests.map(({ body }) => body) }),
);
