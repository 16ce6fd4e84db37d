import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import { freePort } from "../support/ports.ts";
import { ROOT } from "../support/scratch.ts";

const TINY = { repository: "HuggingFaceTB/SmolLM2-135M-Instruct", modelfile: "Modelfile" };

/** The smallest of its family that was trained to call tools. It is a download of 3.4 GB. */
export const CALLER = { repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct", modelfile: "Modelfile.caller" };

const MODEL_FILES = [
  "config.json",
  "generation_config.json",
  "model.safetensors",
  "tokenizer.json",
  "tokenizer_config.json",
];

/** Downloads are kept here between runs. */
export const CACHE = join(ROOT, "node_modules/.cache/belay-live");

const run = promisify(execFile);

async function program(packageName, name) {
  const prefix = join(CACHE, packageName);
  const path = join(prefix, "bin", name);
  if (!existsSync(path))
    await run("micromamba", [
      "create",
      "-y",
      "-q",
      "-p",
      prefix,
      "-c",
      "conda-forge",
      `${packageName}=*=cpu*`,
    ]);
  return path;
}

async function downloadWeights(repository) {
  const folder = join(CACHE, basename(repository));
  mkdirSync(folder, { recursive: true });
  for (const name of MODEL_FILES.filter((each) => !existsSync(join(folder, each)))) {
    const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${name}`);
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    await writeFile(join(folder, "partial"), response.body);
    renameSync(join(folder, "partial"), join(folder, name));
  }
  return folder;
}

async function startServer(command, args, env, healthUrl) {
  const child = spawn(command, args, { env, stdio: "ignore" });
  const isUp = async () => (await fetch(healthUrl).catch(() => undefined))?.ok;
  await vi.waitUntil(isUp, { timeout: 120_000, interval: 200 });
  return async () => {
    child.kill();
    await once(child, "exit");
  };
}

/** Ollama, with the model as `smol`. It converts the weights, so it also supplies the GGUF file for the others. */
export async function startOllama({ repository, modelfile } = TINY) {
  const [ollama, weights, port] = await Promise.all([
    program("ollama", "ollama"),
    downloadWeights(repository),
    freePort(),
  ]);
  const url = `http://127.0.0.1:${port}`;
  const models = `${weights}-models`;
  const env = {
    HOME: CACHE,
    OLLAMA_HOST: url,
    OLLAMA_MODELS: models,
    OLLAMA_NO_CLOUD: "1",
    OLLAMA_CONTEXT_LENGTH: "4096",
  };
  const stop = await startServer(ollama, ["serve"], env, url);
  copyFileSync(join(import.meta.dirname, modelfile), join(weights, "Modelfile"));
  await run(ollama, ["create", "smol"], { cwd: weights, env });
  const { layers } = JSON.parse(
    readFileSync(join(models, "manifests/registry.ollama.ai/library/smol/latest"), "utf8"),
  );
  const { digest } = layers.find(({ mediaType }) => mediaType.endsWith(".model"));
  const gguf = `${weights}.gguf`;
  copyFileSync(join(models, "blobs", digest.replace(":", "-")), gguf);
  return { url, gguf, stop };
}

export async function startLlamaCpp(gguf) {
  const [server, port] = await Promise.all([program("llama.cpp", "llama-server"), freePort()]);
  const url = `http://127.0.0.1:${port}`;
  const template = ["--jinja", "--chat-template-file", join(import.meta.dirname, "chatml.jinja")];
  const args = ["-m", gguf, "--port", String(port), "-c", "4096", "--temp", "0", ...template];
  return { url, stop: await startServer(server, args, { HOME: CACHE }, `${url}/health`) };
}
