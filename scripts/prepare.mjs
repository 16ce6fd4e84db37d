// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

const { env } = process;

/** npm sets this variable while it prepares a clone. */
const isGlobalFromGit =
  env._PACOTE_NO_PREPARE_ && (env.npm_config_global || env.npm_config_location === "global");

// Otherwise npm reports success, and leaves a link to the clone that it is about to delete.
if (isGlobalFromGit && env.npm_config_install_links !== "true") {
  console.error("To install Belay globally from a git URL, run the same command with --install-links.");
  process.exit(1);
}

// In a global install, npm runs this before it has installed anything.
if (!existsSync("node_modules/esbuild")) {
  const here = ["--prefix=.", "--global=false", "--location=project", "--dry-run=false"];
  const install = ["ci", "--ignore-scripts", "--include=dev", "--include=optional", "--no-audit", ...here];
  // Standard output is kept for the name of the tarball.
  execFileSync("npm", install, { stdio: ["ignore", "ignore", "inherit"] });
}

await import("./build.mjs");
