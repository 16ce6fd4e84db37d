import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type AddonModel, fetchModel } from "./addon-model.ts";
import { BoundedOutput } from "./bounded-output.ts";
import { CLIError } from "./errors.ts";
import { makeFolder, readText } from "./files.ts";
import { belayFolders } from "./folders.ts";
import type { Env } from "./host.ts";
import { runProcess } from "./process/run.ts";
import { importUnbundled } from "./unbundled.ts";

interface Addon {
  description: string;
  /** The modules whose exports `loadAddon` returns. */
  main: string | string[];
  packages: Record<string, string>;
  model?: AddonModel;
}

const LLAMA_VERSION = "3.22.3";

/** Only this machine's build: npm would otherwise add over a gigabyte of GPU variants. */
function llamaBuild(): string {
  if (process.platform !== "darwin") return `${process.platform}-${process.arch}`;
  return process.arch === "arm64" ? "mac-arm64-metal" : "mac-x64";
}

const MONTY_VERSION = "0.0.18";

const montyBuild = () => `${process.platform}-${process.arch}${process.platform === "linux" ? "-gnu" : ""}`;

const PG_VERSION = "8.23.1";

const AWS_PACKAGES = { "@aws-sdk/credential-provider-node": "3.973.4", "@smithy/core": "3.44.0" };

export const ADDONS = {
  embedded: {
    description: "Runs an open model in-process, with no key or server",
    main: "node-llama-cpp",
    packages: { "node-llama-cpp": LLAMA_VERSION, [`@node-llama-cpp/${llamaBuild()}`]: LLAMA_VERSION },
  },
  embeddings: {
    description: "Searches skills by meaning, with a small model that runs in-process",
    main: ["onnxruntime-node", "@huggingface/tokenizers"],
    packages: { "onnxruntime-node": "1.31.1", "@huggingface/tokenizers": "0.2.0" },
    // Apache-2.0, 23 MB.
    model: {
      name: "Xenova/all-MiniLM-L6-v2",
      revision: "751bff37182d3f1213fa05d7196b954e230abad9",
      files: {
        "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
      },
    },
  },
  monty: {
    description: "Runs script programs in Monty, a small sandboxed Python that starts quickly",
    main: "@pydantic/monty",
    packages: { "@pydantic/monty": MONTY_VERSION, [`@pydantic/monty-${montyBuild()}`]: MONTY_VERSION },
  },
  cluster: {
    description: "Runs builds and deploys on a team's workers, through Redis or PostgreSQL",
    main: "bullmq",
    packages: { bullmq: "6.9.0", ioredis: "6.2.0", pg: PG_VERSION },
  },
  postgres: {
    description: "Mounts a PostgreSQL database",
    main: "pg",
    packages: { pg: PG_VERSION },
  },
  // Later versions need Node 22.
  sqlite: {
    description: "Mounts an SQLite file",
    main: "@photostructure/sqlite",
    packages: { "@photostructure/sqlite": "1.2.1" },
  },
  ssh: {
    description: "Mounts a folder of another machine, over SFTP",
    main: "ssh2",
    packages: { ssh2: "2.0.0" },
  },
  // Later versions of Azure's and Google's libraries need Node 22.
  azure: {
    description: "Finds credentials for Azure OpenAI, as Azure's own tools do",
    main: "@azure/identity",
    packages: { "@azure/identity": "4.13.1" },
  },
  bedrock: {
    description: "Finds credentials for Amazon Bedrock, as AWS's own tools do",
    main: ["@aws-sdk/credential-provider-node", "@smithy/core/config"],
    packages: AWS_PACKAGES,
  },
  s3: {
    description: "Finds credentials for s3 mounts, from AWS's profiles and roles",
    main: ["@aws-sdk/credential-provider-node", "@aws-sdk/credential-provider-ini", "@smithy/core/config"],
    packages: { ...AWS_PACKAGES, "@aws-sdk/credential-provider-ini": "3.974.4" },
  },
  vertex: {
    description: "Finds credentials for Vertex AI, as Google's own tools do",
    main: "google-auth-library",
    packages: { "google-auth-library": "10.9.1" },
  },
} satisfies Record<string, Addon>;

export type AddonName = keyof typeof ADDONS;

export function addonFolder(name: AddonName, env: Env): string {
  return join(belayFolders(env).data, "addons", name);
}

function manifestOf(name: AddonName): string {
  return JSON.stringify({ private: true, dependencies: ADDONS[name].packages });
}

/** False too when the installed versions are not the ones that this Belay pins. */
export function hasAddon(name: AddonName, env: Env): boolean {
  return readText(join(addonFolder(name, env), "package.json")) === manifestOf(name);
}

/** Installs beside the final folder and then renames, so that a failed install leaves nothing. */
export async function installAddon(name: AddonName, env: Env, signal: AbortSignal): Promise<void> {
  const folder = addonFolder(name, env);
  makeFolder(join(folder, ".."));
  const draft = mkdtempSync(`${folder}.installing-`);
  try {
    writeFileSync(join(draft, "package.json"), manifestOf(name));
    const { main, model }: Addon = ADDONS[name];
    const exports = [main].flat().map((module) => `export * from "${module}";\n`);
    writeFileSync(join(draft, "index.mjs"), exports.join(""));
    if (model) await fetchModel(model, draft, env, signal);
    const log = new BoundedOutput(2000);
    const npm = [
      "npm",
      "install",
      "--prefix",
      draft,
      "--ignore-scripts",
      "--omit=optional",
      "--no-audit",
      "--no-fund",
    ];
    const { exitCode } = await runProcess(npm, {
      cwd: draft,
      env,
      signal,
      onStdout: log.add,
      onStderr: log.add,
    });
    if (exitCode !== 0) {
      throw new CLIError("ADDON_FAILED", `npm could not install the ${name} add-on:\n${log.text().trim()}`);
    }
    removeAddon(name, env);
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** False if it was not installed. */
export function removeAddon(name: AddonName, env: Env): boolean {
  const folder = addonFolder(name, env);
  const existed = existsSync(folder);
  rmSync(folder, { recursive: true, force: true });
  return existed;
}

/** The URL to import it from. Throws, with the command that installs it, if it is missing. */
export function addonUrl(name: AddonName, env: Env, exitCode?: number): string {
  if (!hasAddon(name, env)) {
    const retry = `belay addons install ${name}`;
    throw new CLIError("ADDON_REQUIRED", `This needs the ${name} add-on.`, { retry, exitCode });
  }
  return pathToFileURL(join(addonFolder(name, env), "index.mjs")).href;
}

export async function loadAddon(name: AddonName, env: Env): Promise<unknown> {
  return importUnbundled(addonUrl(name, env));
}
