// The virtual shell beside real Bash and the GNU tools, which run in bubblewrap with no network and nothing else to write.

import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SEED, times } from "../faults/seed.ts";
import { scratch } from "../support/scratch.ts";
import { DiskResource, Workspace } from "../workspace/library.ts";
import { changingLine, SMALL_TREE } from "./shell/changes.ts";

const LINES = join(import.meta.dirname, "shell");

const JAIL = [
  ...[
    "--unshare-all",
    "--die-with-parent",
    "--ro-bind",
    "/usr",
    "/usr",
    "--ro-bind-try",
    "/etc/alternatives",
    "/etc/alternatives",
  ],
  ...["bin", "lib", "lib64"].flatMap((name) => ["--symlink", `usr/${name}`, `/${name}`]),
  ...[
    "--ro-bind",
    rgPath,
    "/opt/rg",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--tmpfs",
    "/tmp",
    "--chdir",
    "/workspace",
  ],
];

/** Each line gets a new Bash and an empty /tmp. Its status ends its output. */
const DRIVER = `for line; do bash -c "$line" < /dev/null 2> /dev/null; printf '<<%s>>' $?; [[ $line != *tmp* ]] || rm -rf /tmp/*; done`;

async function inBash(folder, lines, bind = "--bind") {
  const args = [bind, folder, "/workspace", ...JAIL, "bash", "--norc", "-c", DRIVER, "bash", ...lines];
  const env = { PATH: "/usr/bin:/opt", LANG: "C.UTF-8", TZ: "UTC", HOME: "/tmp" };
  const { stdout } = await promisify(execFile)(`${process.env.BELAY_TEST_TOOLS}/bwrap`, args, { env });
  const parts = stdout.split(/<<(\d+)>>/);
  return lines.map((_, index) => ({ stdout: parts[2 * index], exitCode: Number(parts[2 * index + 1]) }));
}

const inBelay = (root, line, mode = "read") =>
  new Workspace({ "/workspace": { resource: new DiskResource({ root }), mode } }).execute(line);

test("lines give Bash's output and status, or else say what is wrong", async () => {
  const { project } = await scratch();
  await inBash(project, [readFileSync(join(LINES, "tree.sh"), "utf8")]);
  const lines = readdirSync(LINES)
    .filter((name) => name.endsWith(".txt"))
    .flatMap((name) => readFileSync(join(LINES, name), "utf8").split("\n").filter(Boolean))
    .map((line) => line.replaceAll("⏎", "\n"));
  const wanted = await inBash(project, lines, "--ro-bind");
  const differing = [];
  for (const [index, line] of lines.entries()) {
    const { stdout, stderr, exitCode } = await inBelay(project, line);
    const real = wanted[index];
    if (stdout !== real.stdout || exitCode !== real.exitCode)
      differing.push({ line, real, stdout, stderr, exitCode });
  }
  expect(differing.filter(({ stderr }) => stderr === "")).toEqual([]);
  expect(differing.length, JSON.stringify(differing, null, 2)).toBeLessThan(0.02 * lines.length);
});

/** Each path below a folder, with its content or where it leads. */
function treeOf(folder, top = folder) {
  const entries = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return [[relative(top, path), "a folder"], ...Object.entries(treeOf(path, top))];
    return [
      [
        relative(top, path),
        entry.isSymbolicLink() ? `-> ${readlinkSync(path)}` : readFileSync(path, "latin1"),
      ],
    ];
  });
  return Object.fromEntries(entries);
}

/** GNU's `cp` finds out halfway that it is copying a folder into itself. What it has made by then depends on the disk. */
function forgetPartialCopy(tree, top, copy, first) {
  if (!existsSync(join(top, copy))) return;
  const place = join(realpathSync(join(top, copy)), "/");
  for (const path of Object.keys(tree))
    if (!(path in first) && join(realpathSync(top), path, "/").startsWith(place)) delete tree[path];
}

test("a line that changes files leaves Bash's tree, or is refused and changes nothing", async () => {
  const { project } = await scratch();
  const lines = fc.sample(changingLine, { seed: SEED, numRuns: times(250) });
  const copies = lines.flatMap((_, index) => [`real${index}`, `ours${index}`]);
  await inBash(project, [
    `mkdir first; cd first; ${SMALL_TREE}; cd ..; for copy in ${copies.join(" ")}; do cp -a first $copy; done`,
    ...lines.map((line, index) => `cd real${index} || exit; ${line}`),
  ]);
  const first = treeOf(join(project, "first"));
  let changed = 0;
  for (const [index, line] of lines.entries()) {
    const { stderr, exitCode } = await inBelay(join(project, `ours${index}`), line, "write");
    const tree = treeOf(join(project, `ours${index}`));
    const isUnchanged = JSON.stringify(tree) === JSON.stringify(first);
    if (!isUnchanged) changed++;
    // Given two names of one file, GNU's `mv -b` renames it as its own backup, and then cannot find it.
    if (line.startsWith("mv -b") && stderr.includes("are the same file")) continue;
    const real = treeOf(join(project, `real${index}`));
    for (const [, copy] of stderr.matchAll(/^cp: cannot put .* of itself, '(.*)'$/gm))
      forgetPartialCopy(real, join(project, `real${index}`), copy, first);
    if (!(isUnchanged && stderr && exitCode)) expect.soft(tree, `${line}\n${stderr}`).toEqual(real);
  }
  expect(changed).toBeGreaterThan(lines.length / 3);
});
