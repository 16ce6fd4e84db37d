import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { storedNames } from "../../core/files.ts";
import { packageFile } from "../../core/package.ts";
import { writeWhole } from "../../core/write-file.ts";
import { checkHead } from "../../program/head.ts";
import {
  LIBRARY_TARBALL,
  libraryTarball,
  OWN_PACKAGES,
  packageFiles,
  type TemplateLanguage,
} from "./new-package.ts";

/** What the template calls the program. */
const TEMPLATE_NAME = "starter";

/** The template's source needs no annotations, so in TypeScript only these names change. */
const SOURCE_FILE = /\b(cli|program|program\.test)\.mjs\b/g;

function checkName(name: string): void {
  if (!/^[a-z][a-z\d]*(-[a-z\d]+)*$/.test(name)) {
    throw new UsageError(
      `'${name}' cannot name a program. Use lower-case letters, digits and dashes, as in my-tool.`,
    );
  }
  if (OWN_PACKAGES.includes(name))
    throw new UsageError(`'${name}' is a package that the program needs. Choose another name.`);
  checkHead(name, "NAME");
}

function templateFiles(name: string, language: TemplateLanguage): Record<string, string> {
  const template = packageFile("templates", "program");
  const fill = (text: string) =>
    (language === "ts" ? text.replace(SOURCE_FILE, "$1.ts") : text).replaceAll(TEMPLATE_NAME, name);
  return Object.fromEntries(
    storedNames(template).map((file) => [fill(file), fill(readFileSync(join(template, file), "utf8"))]),
  );
}

/** Lends Belay's own packages until `npm install` is run, so that the program builds at once and offline. */
function linkPackages(modules: string): void {
  const fromBelay = createRequire(packageFile("package.json"));
  mkdirSync(join(modules, ".bin"), { recursive: true });
  symlinkSync(packageFile(), join(modules, "belay"));
  for (const name of ["esbuild", "zod"])
    symlinkSync(dirname(fromBelay.resolve(`${name}/package.json`)), join(modules, name));
  symlinkSync("../esbuild/bin/esbuild", join(modules, ".bin", "esbuild"));
}

export async function scaffold(name: string, language: TemplateLanguage, cwd: string): Promise<object> {
  checkName(name);
  if (!existsSync(packageFile("dist", "lib"))) {
    const problem = "A new program needs Belay's library, which the single file does not hold.";
    throw new CLIError("PACKAGE_REQUIRED", `${problem} Install the package: see 'belay docs install'.`);
  }
  const folder = join(cwd, name);
  if (existsSync(folder) && !(statSync(folder).isDirectory() && storedNames(folder).length === 0)) {
    throw new CLIError("ALREADY_EXISTS", `${folder} already exists. Choose another name.`);
  }
  const files = {
    ...templateFiles(name, language),
    ...packageFiles(name, language),
    [LIBRARY_TARBALL]: await libraryTarball(),
  };
  for (const [file, content] of Object.entries(files))
    writeWhole(join(folder, file), content, file === "cli.mjs" ? 0o755 : undefined);
  linkPackages(join(folder, "node_modules"));
  return { folder, files: Object.keys(files).sort(), next: `cd ${name} && npm test && dist/cli.js --help` };
}
