// The files that usually hold secrets. Names are compared without case, because the default macOS file system ignores it.

import { escapeRegExp } from "../core/text.ts";

const globs = (...lists: string[]) => lists.join(" ").split(" ");

/** By their own name, in any folder. */
export const SECRET_NAMES = globs(
  // Variables
  "*.env .env.* .env-* .env_* *.env.local .envrc .dev.vars .dev.vars.* .secrets local.settings.json",
  // Keys
  "id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx",
  // Logins
  ".netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .vault-token .s3cfg .boto kubeconfig *.kubeconfig",
  "secrets.json secrets.yaml secrets.yml secrets.toml credentials.json client_secret*.json service-account*.json",
  // Terraform's and OpenTofu's variables and state
  "*.tfvars *.tfvars.json *.tfstate *.tfstate.* .terraformrc credentials.tfrc.json",
  // What was typed into a shell or a database client
  ".*_history .histfile fish_history ConsoleHost_history.txt",
);

/** These show what such a file would hold. */
export const SAMPLE_NAMES = globs(
  "*.example *.sample *.template *.dist *.example.* *.sample.* *.template.* example.* sample.* template.*",
);

/** By the end of their path, with everything below them. */
export const SECRET_PLACES = globs(
  ".ssh .aws .gnupg .kube .azure .config/gcloud .config/gh .docker/config.json .claude/.credentials.json .codex/auth.json",
  ".cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .composer/auth.json .config/rclone",
);

/** Any of the globs, as the source of a regular expression in which `star` stands for each `*`. */
export const anyGlob = (list: readonly string[], star: string): string =>
  `(?:${list.map((glob) => glob.split("*").map(escapeRegExp).join(star)).join("|")})`;

const SECRET_NAME = new RegExp(`^(?!${anyGlob(SAMPLE_NAMES, ".*")}$)${anyGlob(SECRET_NAMES, ".*")}$`, "is");

const SECRET_PLACE = new RegExp(`/${anyGlob(SECRET_PLACES, "")}(/|$)|^/proc/[^/]+/environ$`, "i");

/** A glob that could not be matched against the files is judged by its text. */
const SECRET_GLOB = /^\.env[*?]/i;

export function isCredentialFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return SECRET_NAME.test(name) || SECRET_PLACE.test(path) || SECRET_GLOB.test(name);
}
