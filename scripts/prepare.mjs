// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.

import { execFileSync } from "node:child_process";
import { existsSync, unlinkSync } from "node:fs";

const { env } = process;

/** Standard output is kept for the name of the tarball. */
function npm(...args) {
  execFileSync("npm", [...args, "--ignore-scripts", "--no-audit"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
}

// In a global install, npm runs this before it has installed anything.
if (!existsSync("node_modules/typescript")) {
  const here = ["--prefix=.", "--global=false", "--location=project", "--dry-run=false"];
  npm("ci", "--include=dev", "--include=optional", ...here);
}

await import("./build.mjs");

// To prepare its clone, npm runs `npm install` there with this variable. If the user said -g, that install is global too,
// and leaves in Belay's place a link to the clone, which is about to be deleted. A copy must replace the link.
const isClone = env._PACOTE_NO_PREPARE_ !== undefined && env.npm_command === "install";
const isGlobal = env.npm_config_global === "true" || env.npm_config_location === "global";
if (isClone && isGlobal && env.npm_config_install_links !== "true") {
  unlinkSync(`${env.npm_config_global_prefix}/lib/node_modules/${env.npm_package_name}`);
  npm("install", "--install-links", ".");
}
