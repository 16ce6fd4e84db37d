// What `belay.yaml` says about services and environments.

import { isAbsolute, normalize } from "node:path";
import * as z from "zod/mini";
import { UsageError } from "../core/errors.ts";
import { checkShape } from "../core/formats/shape.ts";

/** An id is also a folder's name, part of a package's name and a word in a command. */
const ID = /^[A-Za-z0-9][\w-]{0,62}$/;
const ID_RULE = "letters, digits, - and _, starting with a letter or a digit";

const id = z.string().check(z.regex(ID, `must be ${ID_RULE}`));
const command = z.string().check(z.trim(), z.minLength(1, "must be a command"));
const relativePath = z.string().check(
  z.minLength(1, "must be a path"),
  z.refine((path) => !isAbsolute(path), "must be a relative path"),
  z.refine((path) => !path.includes("\\"), "must use / between folders"),
);
const innerPath = relativePath.check(
  z.refine((path) => normalize(path).split("/")[0] !== "..", "must be inside the folder of belay.yaml"),
);

const DEPLOY = z
  .strictObject({
    tofu: z.optional(relativePath),
    terraform: z.optional(relativePath),
    run: z.optional(command),
    plan: z.optional(command),
    destroy: z.optional(command),
    stateless: z.optional(z.boolean()),
    logs: z.optional(command),
  })
  .check(
    z.refine(
      ({ tofu, terraform, run }) => [tofu, terraform, run].filter(Boolean).length === 1,
      "give it exactly one of: tofu, terraform, run",
    ),
    z.refine(
      ({ run, plan, destroy, stateless }) => Boolean(run || !(plan || destroy || stateless)),
      '"plan", "destroy" and "stateless" go only with "run"',
    ),
  );

const SERVICE = z.strictObject({
  path: z.optional(innerPath),
  define: z.optional(z.strictObject({ proto: z.optional(relativePath) })),
  build: z.optional(z.strictObject({ run: z.optional(command), artifact: z.optional(relativePath) })),
  deploy: z.optional(DEPLOY),
});

const ENVIRONMENT = z.strictObject({
  displayName: z.optional(z.string()),
  production: z.optional(z.boolean()),
});

/** A key with nothing after it is null in YAML. */
const section = <Entry extends z.ZodMiniType>(entry: Entry) =>
  z.nullish(
    z.record(id, z.nullable(entry), {
      error: (issue) => (issue.code === "invalid_key" ? `an id must be ${ID_RULE}` : undefined),
    }),
  );

const CONFIG = z.object({
  organisation: z.optional(id),
  product: z.optional(id),
  services: section(SERVICE),
  environments: section(ENVIRONMENT),
});

export type DeliveryConfig = z.output<typeof CONFIG>;
export type ServiceConfig = z.output<typeof SERVICE>;
export type DeployConfig = z.output<typeof DEPLOY>;

/** The folder of the OpenTofu or Terraform code, from the service's own. Undefined where a script deploys. */
export const infraPathOf = ({ tofu, terraform }: DeployConfig): string | undefined => tofu ?? terraform;

export const parseConfig = (fields: unknown, path: string): DeliveryConfig =>
  checkShape(CONFIG, fields, path);

export function checkId(typed: string): void {
  if (!ID.test(typed)) throw new UsageError(`'${typed}' cannot be an id. Use up to 63 ${ID_RULE}.`);
}
