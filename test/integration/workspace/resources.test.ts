import { contract } from "../../workspace/contract.ts";
import { folderWith } from "../../workspace/folders.ts";
import { OverlayResource } from "../../workspace/library.ts";
import { MapResource } from "../../workspace/map-resource.ts";

contract("overlay", () => new OverlayResource({ root: folderWith() }));
contract("a third party's local resource", () => new MapResource({}, { remote: false }));
contract("a third party's remote resource", () => new MapResource());
