// What an s3 mount asks of a store, and how it meets one that misbehaves. test/integration has a real one.

import { S3Resource } from "belay";
import { expect, test } from "vitest";
import { serve } from "../support/scratch.ts";
import { bytesOf, complaint, mount, output, withFiles } from "./contract.ts";

/** A store with the one object `f`. `special` may answer a request first, with a status and a body. */
async function storeWith(content, special = (_request) => undefined) {
  const { url, requests } = await serve((request, response) => {
    const { method, headers } = request;
    function usual() {
      if (request.url.includes("list-type")) return [200, "<ListBucketResult/>"];
      if (method === "PUT" || method === "DELETE")
        return [200, headers["x-amz-copy-source"] ? "<CopyObjectResult/>" : ""];
      if (request.url !== "/b/f") return [404, ""];
      const [start, last] = headers.range?.match(/\d+/g).map(Number) ?? [];
      return headers.range ? [206, content.slice(start, last + 1)] : [200, content];
    }
    const [status, body] = special(request) ?? usual();
    response.writeHead(status, { etag: '"one"', "content-length": body.length }).end(body);
  });
  const ws = mount(new S3Resource({ endpoint: url, bucket: "b" }, { env: {} }), "write");
  const sent = (method) =>
    requests.filter((each) => each.method === method && !each.url.includes("list-type"));
  return { ws, sent };
}

const LONG = "0123456789".repeat(300_000);

const stretch = (ws, range) =>
  withFiles(ws, async (files) => String(await bytesOf(files("readStream", "/m/f", range))));

test("a stretch of a long object is fetched alone, and is right even if the store ignores ranges", async () => {
  const range = { start: 2_000_003, end: 2_000_006 };
  const { ws, sent } = await storeWith(LONG);
  expect(await stretch(ws, range)).toBe("345");
  expect(sent("GET").map(({ headers }) => headers.range)).toEqual(["bytes=2000003-2000005"]);
  const plain = await storeWith(LONG, ({ headers }) => headers.range && [200, LONG]);
  expect(await stretch(plain.ws, range)).toBe("345");
});

test("an object that is replaced while it is read is an error, not a mixture", async () => {
  const { ws } = await storeWith(LONG, ({ headers }) => headers["if-match"] && [412, ""]);
  await expect(stretch(ws, {})).rejects.toThrow("ESTALE");
});

test("a move carries no bytes, and keeps its source if the copy fails after a status of 200", async () => {
  const { ws, sent } = await storeWith("text");
  await output(ws, "mv f g");
  expect(sent("GET")).toEqual([]);
  expect(sent("PUT")).toMatchObject([{ url: "/b/g", body: "", headers: { "x-amz-copy-source": "/b/f" } }]);
  expect(sent("DELETE")).toMatchObject([{ url: "/b/f", headers: { "if-match": '"one"' } }]);
  const failing = await storeWith("text", ({ method }) =>
    method === "PUT" ? [200, "<Error><Code>InternalError</Code></Error>"] : undefined,
  );
  expect(await complaint(failing.ws, "mv f g")).toContain("InternalError");
  expect(failing.sent("DELETE")).toEqual([]);
});

test("an append whose answer was lost is not made twice", async () => {
  const statuses = [500, 412];
  const { ws, sent } = await storeWith("1\n", ({ method }) =>
    method === "PUT" ? [statuses.shift() ?? 200, ""] : undefined,
  );
  expect(await complaint(ws, "echo 2 >> f")).toContain("may have landed");
  expect(sent("PUT")).toHaveLength(2);
});

test("a store without conditional writes can still be added to", async () => {
  const { ws, sent } = await storeWith("1\n", ({ headers }) => headers["if-match"] && [501, ""]);
  await output(ws, "echo 2 >> f");
  expect(sent("PUT").at(-1).body).toBe("1\n2\n");
});

test("an upload in parts that fails is taken back", async () => {
  const { ws, sent } = await storeWith("", ({ url }) => {
    if (url.includes("?uploads"))
      return [200, "<InitiateMultipartUploadResult><UploadId>7</UploadId></InitiateMultipartUploadResult>"];
    return url.includes("partNumber=2") ? [403, ""] : undefined;
  });
  await expect(
    withFiles(ws, (files) => files("writeStream", "/m/g", [Buffer.alloc(2 ** 23 + 1)])),
  ).rejects.toThrow("EACCES");
  expect(sent("DELETE")).toMatchObject([{ url: "/b/g?uploadId=7" }]);
});
