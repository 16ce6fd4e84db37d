import type { CloudName } from "../providers.ts";
import { openAzure } from "./azure.ts";
import { openBedrock } from "./bedrock.ts";
import type { Cloud, CloudContext } from "./cloud.ts";
import { openVertex } from "./vertex.ts";

const CLOUDS = { azure: openAzure, bedrock: openBedrock, vertex: openVertex };

/** Asks for a first credential too, so that an empty chain is reported before any work starts. */
export async function openCloud(name: CloudName, context: CloudContext): Promise<Cloud> {
  const cloud = await CLOUDS[name](context);
  await cloud.credential();
  return cloud;
}
