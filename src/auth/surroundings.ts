// The secrets that lie around a piece of work, where a command may print them by accident.

import { join } from "node:path";
import { untilAborted } from "../core/abort.ts";
import { realPath } from "../core/files.ts";
import { belayFolders, homeFolder, isInside, userSettingsFile } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { Redactor } from "../core/redaction/redactor.ts";
import { Secrets } from "../core/secrets.ts";
import { isCredentialFile } from "../gate/secret-files.ts";
import { readAccounts, readEntries, secretsFile } from "./accounts.ts";
import { type FileEntry, hide, readSecret, type StoreContext } from "./secret.ts";

/** A keychain that is locked may wait for a person. */
const KEYCHAIN_PATIENCE_MS = 1000;

const IN_HOME = [
  ".aws/credentials",
  ".aws/config",
  ".azure/msal_token_cache.json",
  ".cache/huggingface/token",
  ".cargo/credentials.toml",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".docker/config.json",
  ".env",
  ".gem/credentials",
  ".git-credentials",
  ".gradle/gradle.properties",
  ".kube/config",
  ".m2/settings.xml",
  ".my.cnf",
  ".netrc",
  ".npmrc",
  ".pgpass",
  ".pypirc",
  ".ssh/id_ecdsa",
  ".ssh/id_ed25519",
  ".ssh/id_rsa",
  ".terraform.d/credentials.tfrc.json",
  ".vault-token",
  ".yarnrc.yml",
];

/** People export tokens in these, and Belay may have been started without them, as by an editor. */
const SHELL_FILES = ".bashrc .bash_profile .profile .zshrc .zshenv .zprofile".split(" ");

const IN_CONFIG = [
  "fish/config.fish",
  "gcloud/application_default_credentials.json",
  "gh/hosts.yml",
  "git/credentials",
  "glab-cli/config.yml",
];

/** The variables by which tools are told that their credentials are elsewhere. */
const FILE_VARIABLES = [
  "AWS_SHARED_CREDENTIALS_FILE",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "KUBECONFIG",
  "NETRC",
  "NPM_CONFIG_USERCONFIG",
  "PGPASSFILE",
];

function credentialFiles(env: Env): string[] {
  const home = homeFolder(env);
  const config = env.XDG_CONFIG_HOME || join(home, ".config");
  return [
    ...[...IN_HOME, ...SHELL_FILES].map((name) => join(home, name)),
    ...IN_CONFIG.map((name) => join(config, name)),
    ...FILE_VARIABLES.flatMap((name) => env[name] || []),
    ...[secretsFile(env), userSettingsFile(env), join(belayFolders(env).data, "mcp-token")],
  ];
}

/** A redactor that knows the secrets of an environment, of its user's credential files and, once it looks, of `folders`. */
export function redactorFor({ env, secrets }: StoreContext, folders: string[] = []): Redactor {
  const redactor = new Redactor(secrets, isCredentialFile);
  redactor.learnVariables(env);
  for (const path of credentialFiles(env)) redactor.files.addFile(path);
  // A home folder is no project, and listing all of it would have macOS ask for access to its parts.
  for (const folder of folders.filter((each) => !isInside(realPath(homeFolder(env)), each)))
    redactor.files.addFolder(folder);
  return redactor;
}

/** The secrets in use, and those that lie around a project now. */
export function secretsAround({ env, secrets, root }: StoreContext & { root: string }): Secrets {
  const redactor = redactorFor({ env, secrets: new Secrets(secrets) }, [root]);
  redactor.files.look();
  return redactor.secrets;
}

/** Learns the secret of every account, in use or not. A store that cannot be read is reported where it is needed. */
export async function learnAccounts(context: StoreContext): Promise<void> {
  const { env, secrets } = context;
  try {
    for (const { secret } of readEntries<FileEntry>(secretsFile(env))) hide(secret, secrets);
    const inKeychain = readAccounts(env).filter(({ place }) => place === "keychain");
    if (inKeychain.length === 0) return;
    const reading = Promise.allSettled(inKeychain.map((account) => readSecret(account, context)));
    await untilAborted(reading, AbortSignal.timeout(KEYCHAIN_PATIENCE_MS));
  } catch {}
}
