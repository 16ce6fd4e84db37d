// Builds the executable (dist/main.cjs, dist/cli), the library (dist/lib) and its types (dist/types).

import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { buildExecutable } from "./build-executable.mjs";
import { buildLibrary } from "./build-library.mjs";

rmSync("dist", { recursive: true, force: true });
await Promise.all([buildExecutable(), buildLibrary()]);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: "inherit" });
