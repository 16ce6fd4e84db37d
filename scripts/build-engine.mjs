// Compiles engine/ to engine/shell.wasm.br, which is committed so that an install needs only Node.
// It needs Rust 1.95 and `rustup target add wasm32-wasip1`.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";

const TARGET = "wasm32-wasip1";
const VERSION = /^bashkit = \{ version = "=([\d.]+)"/m.exec(readFileSync("engine/Cargo.toml", "utf8"))[1];
const SOURCE = "engine/bashkit";
const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");

// Panic messages hold the paths of sources, which must not depend on who built them.
const env = { ...process.env, RUSTFLAGS: `--remap-path-prefix=${cargoHome}=cargo` };
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

/** Leaves an up-to-date copy alone, since a new one would be compiled again. */
function copyCorrectedSource() {
  const corrections = readFileSync("engine/bashkit.patch", "utf8");
  const applied = join(SOURCE, `${VERSION}.patch`);
  if (existsSync(applied) && readFileSync(applied, "utf8") === corrections) return;
  run(tmpdir(), "cargo", "info", `bashkit@${VERSION}`);
  const registries = join(cargoHome, "registry", "src");
  const crate = readdirSync(registries)
    .map((name) => join(registries, name, `bashkit-${VERSION}`))
    .find(existsSync);
  rmSync(SOURCE, { recursive: true, force: true });
  cpSync(crate, SOURCE, { recursive: true });
  run(SOURCE, "patch", "-p1", "-i", "../bashkit.patch");
  writeFileSync(applied, corrections);
}

function writeModule() {
  const built = join(resolve(process.env.CARGO_TARGET_DIR ?? "engine/target"), TARGET, "release");
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  const module = readFileSync(join(built, "belay_shell.wasm"));
  writeFileSync("engine/shell.wasm.br", brotliCompressSync(module, { params }));
}

/** The licence files of every crate in the module, each text once. */
function writeNotices() {
  const listing = ["tree", "--target", TARGET, "--edges", "normal,no-proc-macro", "--prefix", "none"];
  const linked = run("engine", "cargo", ...listing);
  const facts = run("engine", "cargo", "metadata", "--format-version=1", "--filter-platform", TARGET);
  const users = new Map();
  for (const { name, version, license, manifest_path: manifest } of JSON.parse(facts).packages) {
    if (!license || !linked.includes(`${name} v${version}`)) continue;
    const folder = join(manifest, "..");
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying)/i.test(file));
    // A crate that offers a choice is used under the MIT licence.
    const mit = files.filter((file) => /MIT/i.test(file));
    const texts = (mit.length ? mit : files).map((file) => readFileSync(join(folder, file), "utf8").trim());
    const text = texts.join("\n\n") || `Copyright (c) the authors of ${name}, under this licence: ${license}`;
    users.set(text, [...(users.get(text) ?? []), `${name} ${version}`]);
  }
  const sections = [...users].map(([text, names]) => `-------- ${names.join(", ")}\n\n${text}\n`);
  writeFileSync("scripts/licenses/shell-engine.txt", sections.join("\n"));
}

copyCorrectedSource();
run("engine", "cargo", "build", "--release", "--target", TARGET);
writeModule();
writeNotices();
