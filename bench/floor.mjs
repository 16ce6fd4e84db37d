// The least that a Node program can do and still be a model's client: one request, and its reply.

import { request } from "node:http";

const body = JSON.stringify({ model: "scripted", stream: true, messages: [{ role: "user", content: "go" }] });
request(`${process.env.ANTHROPIC_API_URL}/v1/messages`, { method: "POST" }, (reply) => reply.resume()).end(
  body,
);
