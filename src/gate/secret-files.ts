// The files that usually hold secrets. Names are compared without case, because the default macOS file system ignores it.

import { foldName } from "../core/text.ts";
import { wildcardTest } from "./rules.ts";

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

/** Whether a text fits any of the globs, without case. One regular expression for them all would take milliseconds to compile. */
export function anyGlob(list: readonly string[]): (text: string) => boolean {
  const lower = list.map(foldName);
  const exact = new Set(lower);
  const wild = lower.filter((glob) => glob.includes("*")).map(wildcardTest);
  return (given) => {
    const text = foldName(given);
    return exact.has(text) || wild.some((fits) => fits(text));
  };
}

const isSecretName = anyGlob(SECRET_NAMES);
const isSampleName = anyGlob(SAMPLE_NAMES);

function isSecretPlace(path: string): boolean {
  const lower = `${foldName(path)}/`;
  if (lower.startsWith("/proc/") && lower.endsWith("/environ/")) return true;
  return lower.includes("/.") && SECRET_PLACES.some((place) => lower.includes(`/${place}/`));
}

export function isCredentialFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  // A glob that could not be matched against the files is judged by its text.
  const isEnvGlob = [".env*", ".env?"].includes(name.slice(0, 5).toLowerCase());
  return (isSecretName(name) && !isSampleName(name)) || isSecretPlace(path) || isEnvGlob;
}
