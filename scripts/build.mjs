// Builds the executable (dist/main.cjs, dist/cli), the library (dist/lib), its types (dist/types), and what both use:
// the programs that run apart (dist/runtimes) and the OS sandbox's Java agent (dist/vendor). Their source maps go in one file.

import { rmSync } from "node:fs";
import { buildExecutable } from "./build-executable.mjs";
import { buildLibrary } from "./build-library.mjs";
import { buildRuntimes } from "./build-runtimes.mjs";
import { buildTypes } from "./build-types.mjs";
import { writeNotices } from "./notices.mjs";
import { rehearse } from "./rehearse.mjs";
import { copySandboxHelpers } from "./sandbox.mjs";
import { writeSourceMaps } from "./source-maps.mjs";

rmSync("dist", { recursive: true, force: true });
const [executableMaps, libraryMaps] = await Promise.all([
  buildExecutable(),
  buildLibrary(),
  buildRuntimes(),
  buildTypes(),
]);
// The packs work without it, so a machine that cannot run it can still install Belay.
await rehearse().catch(({ message }) => console.warn(`Belay will start a little more slowly. ${message}`));
writeSourceMaps({ ...executableMaps, ...libraryMaps });
copySandboxHelpers();
writeNotices();
