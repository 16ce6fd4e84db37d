import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { ifExists, readText } from "../../core/files.ts";
import { packageFile } from "../../core/package.ts";
import { writeWhole } from "../../core/write-file.ts";
import { checkHead } from "../../program/head.ts";

/** The template is a working program of this name, so that the project's own checks cover it. */
const TEMPLATE_NAME = "starter";

/** Resolves from Belay's own folder, so it finds the zod that Belay was installed with. */
const fromBelay = createRequire(packageFile("package.json"));

function manifestFor(name: string): string {
  const manifest = {
    name,
    version: "0.1.0",
    type: "module",
    bin: { [name]: "cli.mjs" },
    scripts: { test: "node --test" },
    dependencies: { belay: `file:${packageFile()}`, zod: `^${fromBelay("zod/package.json").version}` },
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

export function scaffold(name: string, cwd: string): object {
  if (!/^[a-z][a-z\d]*(-[a-z\d]+)*$/.test(name)) {
    throw new UsageError(
      `'${name}' cannot name a program. Use lower-case letters, digits and dashes, as in my-tool.`,
    );
  }
  checkHead(name, "NAME");
  if (!existsSync(packageFile("dist", "lib"))) {
    const problem = "A new program needs Belay's library, which the single file does not hold.";
    throw new CLIError("PACKAGE_REQUIRED", `${problem} Install the package: see 'belay docs install'.`);
  }
  const folder = join(cwd, name);
  if (existsSync(folder) && ifExists(() => readdirSync(folder))?.length !== 0) {
    throw new CLIError("ALREADY_EXISTS", `${folder} already exists. Choose another name.`);
  }
  const template = packageFile("examples", TEMPLATE_NAME);
  const files = new Map([
    ...readdirSync(template).map(
      (file) => [file, (readText(join(template, file)) ?? "").replaceAll(TEMPLATE_NAME, name)] as const,
    ),
    ["package.json", manifestFor(name)],
    [".gitignore", "node_modules\n"],
  ]);
  for (const [file, text] of files)
    writeWhole(join(folder, file), text, file === "cli.mjs" ? 0o755 : undefined);
  // In place of `npm install`, so that the program runs at once and offline.
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(packageFile(), join(folder, "node_modules", "belay"));
  symlinkSync(dirname(fromBelay.resolve("zod/package.json")), join(folder, "node_modules", "zod"));
  return { folder, files: [...files.keys()].sort(), next: `cd ${name} && npm test && ./cli.mjs --help` };
}
