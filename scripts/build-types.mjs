import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { LIBRARY_ENTRIES } from "./build-library.mjs";

const EVERY_DECLARATION = "dist/every-declaration";
const IMPORT = /(?:\bfrom |\bimport ?\(?)"([^"]+)"/g;

/** A user's compiler can find only these. Every other package is bundled, without its types. */
const INSTALLED = /^(node:|zod(\/|$))/;

function collect(file, reached) {
  if (reached.has(file)) return;
  reached.add(file);
  for (const [, name] of readFileSync(join(EVERY_DECLARATION, file), "utf8").matchAll(IMPORT)) {
    if (name.startsWith(".")) collect(join(dirname(file), name.replace(/\.ts$/, ".d.ts")), reached);
    else if (!INSTALLED.test(name))
      throw new Error(`The library's types reach ${name}, which users lack, through ${file}.`);
  }
}

/** Keeps the declarations that the library's entries reach, which are about one in seven. */
export async function buildTypes() {
  const tsc = ["node_modules/typescript/bin/tsc", "--noCheck", "--outDir", EVERY_DECLARATION];
  await promisify(execFile)(process.execPath, tsc);
  const reached = new Set();
  for (const entry of LIBRARY_ENTRIES) collect(`${entry}.d.ts`, reached);
  for (const file of reached) cpSync(join(EVERY_DECLARATION, file), join("dist/types", file));
  rmSync(EVERY_DECLARATION, { recursive: true });
}
