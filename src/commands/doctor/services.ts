import type { Context } from "../../core/context.ts";
import { toolFolders } from "../../delivery/context.ts";
import { readManifest } from "../../project/manifest.ts";
import { currentRoot } from "../../project/place.ts";
import { contextOf } from "../../project/service-trust.ts";
import type { NeededProgram } from "./programs.ts";

const DEPLOYERS = [
  { name: "tofu", page: "https://opentofu.org/docs/intro/install/" },
  { name: "terraform", page: "https://developer.hashicorp.com/terraform/install" },
] as const;

const BUF: NeededProgram = {
  name: "buf",
  purpose: "compiles the protobuf files of a service here",
  fix: "npm install -g @bufbuild/buf @bufbuild/protoc-gen-es",
  ifMissing: "warning",
};

/** What the services in `belay.yaml` need. */
export async function programsOfServices(context: Context): Promise<NeededProgram[]> {
  const { services } = contextOf(context.cwd, await readManifest(context.cwd));
  const defined = services.filter(({ config }) => config.define);
  const projectFolders = defined.flatMap((service) => toolFolders(service, currentRoot(context)));
  const deployers = DEPLOYERS.filter(({ name }) => services.some(({ config }) => config.deploy?.[name]));
  return [
    ...(defined.length ? [{ ...BUF, projectFolders }] : []),
    ...deployers.map(({ name, page }): NeededProgram => {
      return {
        name,
        purpose: "deploys a service here",
        fix: `Install it from ${page}`,
        ifMissing: "warning",
      };
    }),
  ];
}
