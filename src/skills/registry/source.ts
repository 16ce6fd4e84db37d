import { errorCode } from "../../core/errors.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import { refuseIfBlocked, scanFiles } from "../scan/scan.ts";
import { isSkillId, MAX_DESCRIPTION_LENGTH, SKILL_FILE, type SkillSummary } from "../skill.ts";
import type { OpenSkill, SkillSource } from "../source.ts";
import type { RegistryClient, RegistryContext } from "./client.ts";
import { requireRegistry } from "./client.ts";
import { type RegistryListing, URL_VARIABLE } from "./protocol.ts";
import { fetchSkill } from "./skills.ts";

function toSummaries(listings: RegistryListing[]): SkillSummary[] {
  return listings
    .filter(({ name }) => isSkillId(name))
    .map(({ name, description, version, personOnly }) => ({
      id: name,
      displayName: name,
      description: ellipsize(oneLine(description), MAX_DESCRIPTION_LENGTH),
      version,
      personOnly,
    }));
}

/** Nobody has confirmed this skill, and its server may not scan, so it is scanned here before it is shown. */
async function openSkill(registry: RegistryClient, id: string): Promise<OpenSkill | undefined> {
  const bundle = await fetchSkill(registry, id).catch((error) => {
    if (errorCode(error) !== "NOT_FOUND") throw error;
  });
  if (!bundle) return undefined;
  refuseIfBlocked(`registry:${id}`, scanFiles(bundle.files));
  const files = new Map(bundle.files.map(({ path, content }) => [path, content]));
  return {
    ...bundle.skill,
    id,
    resources: [...files.keys()].filter((path) => path !== SKILL_FILE),
    read: (path) => files.get(path) ?? new Uint8Array(),
  };
}

/** The registry's skills, for the library. Nothing is loaded or sent until one is wanted. */
export function registrySource(context: RegistryContext): SkillSource | undefined {
  if (!context.env[URL_VARIABLE]?.trim()) return undefined;
  const connect = async () => requireRegistry("skills", context);
  return {
    name: "registry",
    list: async () => toSummaries(await (await connect()).list()),
    search: async (query, limit) => toSummaries(await (await connect()).list(query)).slice(0, limit),
    open: async (id) => openSkill(await connect(), id),
  };
}
