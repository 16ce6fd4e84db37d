import type { JsonObject } from "../../core/formats/json.ts";
import { ellipsize } from "../../core/text.ts";
import type { SkillBundle } from "../bundle.ts";
import { fromDocument, toDocument } from "../document.ts";
import { refuseIfBlocked, scanFiles } from "../scan/scan.ts";
import type { RegistryClient } from "./client.ts";
import { optionalText, type Publication } from "./protocol.ts";

/** Checks a skill that is to be published. The server does so again, since any client may call it. */
export function skillPublication(given: JsonObject): Publication {
  const bundle = fromDocument(given, "The skill");
  const { id, description, version, personOnly, body } = bundle.skill;
  refuseIfBlocked(id, scanFiles(bundle.files));
  const document = toDocument(bundle);
  const author = optionalText(given.author) ?? bundle.skill.author;
  return {
    listing: {
      name: id,
      description,
      author: author && ellipsize(author, 200),
      version,
      checksum: document.checksum,
      personOnly,
    },
    body,
    document,
  };
}

export async function fetchSkill(registry: RegistryClient, name: string): Promise<SkillBundle> {
  return fromDocument({ name, ...(await registry.get(name)) }, `registry:${name}`);
}
