import { dirname, join, resolve } from "node:path";
import { readYamlFile } from "../../core/config-file.ts";
import { ancestors, isInside, projectRoot } from "../../core/folders.ts";
import { isObject, type JsonObject } from "../../core/json.ts";
import { readManifest } from "../manifest.ts";
import type { Site } from "../project.ts";
import type { NeededProgram } from "./programs.ts";

const deployer = (name: string, page: string): NeededProgram => ({
  name,
  purpose: "deploys a service here",
  fix: `Install it from ${page}`,
  ifMissing: "warning",
});

const DEPLOYERS = [
  deployer("tofu", "https://opentofu.org/docs/intro/install/"),
  deployer("terraform", "https://developer.hashicorp.com/terraform/install"),
];

/** `define` also finds buf where npm puts the programs of a service, and of the project around it. */
function bufFor(services: JsonObject[], folder: string, { cwd, env }: Site): NeededProgram {
  const root = projectRoot(cwd, env);
  const places = services.flatMap(({ path }) => ancestors(resolve(folder, `${path ?? "."}`)));
  return {
    name: "buf",
    purpose: "compiles the protobuf files of a service here",
    fix: "npm install -g @bufbuild/buf @bufbuild/protoc-gen-es",
    ifMissing: "warning",
    projectFolders: places
      .filter((place) => isInside(place, root))
      .map((place) => join(place, "node_modules/.bin")),
  };
}

/** What the services in `belay.yaml` need. A file that cannot be read has a finding of its own. */
export async function programsOfServices(site: Site): Promise<NeededProgram[]> {
  const manifest = await readManifest(site.cwd).catch(() => undefined);
  const fields = manifest && (await readYamlFile(manifest.path));
  if (!manifest || !isObject(fields)) return [];
  const services = Object.values(fields.services ?? {}).filter(isObject);
  const defined = services.filter(({ define }) => define);
  return [
    ...(defined.length ? [bufFor(defined, dirname(manifest.path), site)] : []),
    ...DEPLOYERS.filter(({ name }) => services.some(({ deploy }) => isObject(deploy) && deploy[name])),
  ];
}
