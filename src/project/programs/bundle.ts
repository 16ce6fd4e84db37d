import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildFailure, Plugin } from "esbuild";
import { digest } from "../../core/digest.ts";
import { configError } from "../../core/errors.ts";
import { packageFile } from "../../core/package.ts";
import { importUnbundled } from "../../core/unbundled.ts";
import { capturePrinting, type Print } from "../../program/handler/printing.ts";
import * as library from "./program-library.ts";

const LIBRARY_KEY = "belay.library";

export interface ProgramBundle {
  code: string;
  /** The hash of each of the project's own files that went into it. */
  inputs: Record<string, string>;
}

/** A program gets the library of the Belay that runs it, so its bundle outlives an upgrade. */
const ownLibrary: Plugin = {
  name: "belay",
  setup(build) {
    const contents = `export const { ${Object.keys(library).join(", ")} } = globalThis[Symbol.for("${LIBRARY_KEY}")];`;
    build.onResolve({ filter: /^belay$/ }, () => ({ path: "belay", namespace: "belay" }));
    build.onLoad({ filter: /^/, namespace: "belay" }, () => ({ contents }));
  },
};

/** Where zod is found for a project that has none of its own. */
const fallbackModules = () => [packageFile("node_modules"), packageFile("..")];

function describeFailure(error: unknown): string {
  const [first] = (error as BuildFailure).errors ?? [];
  if (!first) throw error;
  const { file, line } = first.location ?? {};
  return file && file !== "<stdin>" ? `${file}:${line}: ${first.text}` : first.text;
}

/** One file with everything that `module` imports. `module` is a path from `folder`, or a package. */
export async function bundleProgram(module: string, folder: string, where: string): Promise<ProgramBundle> {
  const { build }: typeof import("esbuild") = await importUnbundled("esbuild");
  const file = resolve(folder, module);
  const origin = { url: pathToFileURL(file).href, filename: file, dirname: dirname(file) };
  const { outputFiles, metafile } = await build({
    stdin: { contents: `export * as exported from ${JSON.stringify(module)};`, resolveDir: folder },
    absWorkingDir: folder,
    nodePaths: fallbackModules(),
    plugins: [ownLibrary],
    // The copy runs from Belay's folder, but the program's data files are still beside its source.
    define: Object.fromEntries(
      Object.entries(origin).map(([key, value]) => [`import.meta.${key}`, JSON.stringify(value)]),
    ),
    banner: {
      js: `const require = process.getBuiltinModule("node:module").createRequire(${JSON.stringify(file)});`,
    },
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    write: false,
    metafile: true,
    logLevel: "silent",
  }).catch((error) => {
    throw configError(where, `cannot load ${module}: ${describeFailure(error)}`);
  });
  const own = Object.keys(metafile.inputs).filter((name) => !/^<stdin>$|^belay:|node_modules\//.test(name));
  const inputs = own.map((name) => resolve(folder, name)).map((path) => [path, digest(readFileSync(path))]);
  return { code: outputFiles[0]?.text ?? "", inputs: Object.fromEntries(inputs) };
}

const registered = new Set<string>();
let instances = 0;

/** A file runs once for each install of it, and only its first run registers what it has. */
function once<Args extends unknown[]>(register: (...args: Args) => void, keyOf: (...args: Args) => string) {
  return (...args: Args) => {
    if (!registered.has(keyOf(...args))) register(...args);
    registered.add(keyOf(...args));
  };
}

/** Runs a bundle afresh, so that no two installs share its variables, and returns what its module exports. */
export async function importBundle(url: string, print: Print): Promise<Record<string, unknown>> {
  Reflect.set(globalThis, Symbol.for(LIBRARY_KEY), {
    ...library,
    // A file that ends in `await runCli(…)` can then be both an executable and an install.
    runCli: async () => {},
    registerCliSpec: once(library.registerCliSpec, (spec) => `program ${spec?.name}`),
    registerResource: once(library.registerResource, (kind) => `resource ${kind}`),
  });
  return (await capturePrinting(print, () => importUnbundled(`${url}#${++instances}`))).exported;
}
