// A stand-in for a hosted analytics API. `node server.mjs [PORT]` prints its URL; the token is `example-token`.

import { createServer } from "node:http";

const sites = new Map([
  ["shop", { live: true, views: { "/": 1200, "/cart": 310, "/checkout": 95 } }],
  ["preview", { live: false, views: { "/": 14 } }],
]);

function answer({ method, url, headers }) {
  if (headers.authorization !== "Bearer example-token") return [401, { error: "unknown token" }];
  const [, , name, part] = url.split("/").map(decodeURIComponent);
  if (name === undefined) return [200, [...sites].map(([id, { live }]) => ({ id, live }))];
  const site = sites.get(name);
  if (!site) return [404, { error: "no such site", site: name }];
  if (part !== "views") return [200, { id: name, live: site.live }];
  const pages = Object.entries(site.views).map(([path, views]) => ({ path, views }));
  if (method === "DELETE") site.views = {};
  return [200, pages];
}

const server = createServer((request, response) => {
  const [status, body] = answer(request);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
