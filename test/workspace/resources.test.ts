import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DiskResource, HTTPResource, OverlayResource, RAMResource } from "belay";
import { onTestFinished } from "vitest";
import { serve } from "../support/scratch.ts";
import { contract, RECORDS, readingContract } from "./contract.ts";
import { MapResource } from "./map-resource.ts";

function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), "belay-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

contract("ram", () => new RAMResource());
contract("disk", () => new DiskResource({ root: emptyFolder() }));
contract("overlay", () => new OverlayResource({ root: emptyFolder() }));
contract("a third party's local resource", () => new MapResource({}, { remote: false }));
contract("a third party's remote resource", () => new MapResource());

readingContract("http", async () => {
  const { url } = await serve((request, response) =>
    response.end(JSON.stringify(RECORDS[request.url.slice(1)])),
  );
  return new HTTPResource({ baseUrl: url, collections: { incidents: {}, teams: {} } }, { env: {} });
});
