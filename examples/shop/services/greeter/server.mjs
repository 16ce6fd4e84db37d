// Answers GET /?name=Ada with a GreetResponse. `belay define --install` provides the package that it imports.

import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { create, toJsonString } from "@bufbuild/protobuf";
import { GreetResponseSchema } from "acme.shop.greeter.v1/acme/shop/greeter/v1/greeter_pb.js";

const { BELAY_DATA, BELAY_ENVIRONMENT, BELAY_VERSION, GREETING = "Hello", PORT = 0 } = process.env;

const server = createServer((request, response) => {
  const name = new URL(request.url, "http://localhost").searchParams.get("name") ?? "world";
  const reply = create(GreetResponseSchema, {
    text: `${GREETING}, ${name}!`,
    version: BELAY_VERSION,
    environment: BELAY_ENVIRONMENT,
  });
  response.setHeader("content-type", "application/json").end(toJsonString(GreetResponseSchema, reply));
});

server.listen(PORT, "127.0.0.1", () => {
  console.log(
    `Version ${BELAY_VERSION} is process ${process.pid}, on http://127.0.0.1:${server.address().port}`,
  );
  writeFileSync(`${BELAY_DATA}/pid`, `${process.pid}`);
});
