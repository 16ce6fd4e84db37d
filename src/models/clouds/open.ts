import type { CloudName } from "../providers.ts";
import type { Cloud, CloudSite } from "./cloud.ts";

const MODULES = {
  azure: () => import("./azure.ts"),
  bedrock: () => import("./bedrock.ts"),
  vertex: () => import("./vertex.ts"),
};

/** Asks for a first credential too, so that an empty chain is reported before any work starts. */
export async function openCloud(name: CloudName, site: CloudSite): Promise<Cloud> {
  const cloud = await (await MODULES[name]()).open(site);
  await cloud.credential();
  return cloud;
}
