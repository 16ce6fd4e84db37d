// What makes a new program an npm package. The name `belay` on npm is another project's, so the package carries its own
// copy of the library, and publishes a bundle that depends on none.

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { packageFile, VERSION } from "../../core/package.ts";

export type TemplateLanguage = "ts" | "js";

export const LIBRARY_TARBALL = `vendor/belay-${VERSION}.tgz`;

/** The packages that a new program needs for itself, and so cannot be named after. */
export const OWN_PACKAGES = ["belay", "esbuild", "typescript", "zod"];

type OwnManifest = Record<
  "dependencies" | "devDependencies" | "engines" | "exports",
  Record<string, unknown>
>;

const ownManifest = (): OwnManifest => JSON.parse(readFileSync(packageFile("package.json"), "utf8"));

const jsonText = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

/** Node 20 cannot run TypeScript, so such tests are compiled first. */
const TYPESCRIPT_SCRIPTS = {
  test: "node build.mjs && esbuild *.test.ts --bundle --packages=external --platform=node --format=esm --log-level=warning --outdir=dist/test && node --test dist/test/*.js",
  check: "tsc",
};

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    lib: ["es2023"],
    module: "nodenext",
    types: ["node"],
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    resolveJsonModule: true,
    skipLibCheck: true,
  },
  exclude: ["dist"],
};

function manifestFor(name: string, language: TemplateLanguage): object {
  const { dependencies, devDependencies, engines } = ownManifest();
  const isTyped = language === "ts";
  return {
    name,
    version: "0.1.0",
    type: "module",
    engines,
    bin: { [name]: "dist/cli.js" },
    files: ["dist"],
    // Bundlers read this and Node does not, so only a Belay that installs the tree is led to it.
    module: "./dist/program.js",
    belay: { programs: { [name]: "./dist/program.js:PROGRAM" } },
    scripts: {
      build: "node build.mjs",
      prepare: "node build.mjs",
      ...(isTyped ? TYPESCRIPT_SCRIPTS : { test: "node build.mjs && node --test" }),
    },
    optionalDependencies: { "@napi-rs/keyring": dependencies["@napi-rs/keyring"] },
    devDependencies: {
      ...(isTyped && { "@types/node": devDependencies["@types/node"] }),
      belay: `file:${LIBRARY_TARBALL}`,
      esbuild: dependencies.esbuild,
      ...(isTyped && { typescript: devDependencies.typescript }),
      zod: dependencies.zod,
    },
  };
}

/** The files that npm, git and the compiler read, by name. */
export function packageFiles(name: string, language: TemplateLanguage): Record<string, string> {
  return {
    "package.json": jsonText(manifestFor(name, language)),
    // With no lock, npm would keep the links in node_modules, and record where they lead on this machine.
    "package-lock.json": jsonText({ name, lockfileVersion: 3, packages: { "": { name } } }),
    ".gitignore": "node_modules\ndist\n/*.tgz\n",
    ...(language === "ts" && { "tsconfig.json": jsonText(TSCONFIG) }),
  };
}

function filesUnder(folder: string): string[] {
  return readdirSync(packageFile(folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(packageFile(), join(entry.parentPath, entry.name)));
}

/** The library and its types, as a package that npm installs. */
export async function libraryTarball(): Promise<Buffer> {
  const { dependencies, exports } = ownManifest();
  const manifest = {
    name: "belay",
    version: VERSION,
    private: true,
    type: "module",
    exports,
    dependencies: { zod: dependencies.zod },
  };
  const paths = ["LICENSE", "dist/LICENSES.txt", ...filesUnder("dist/lib"), ...filesUnder("dist/types")];
  const contents: [string, Buffer][] = [
    ["package.json", Buffer.from(jsonText(manifest))],
    ...paths.map((path): [string, Buffer] => [path, readFileSync(packageFile(path))]),
  ];
  const entries = contents.map(([path, body]) => ({
    header: { name: `package/${path}`, size: body.length },
    body,
  }));
  return gzipSync(await packTar(entries));
}
