// Lets one service's protobuf files import another's, as they are in the same commit.

import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CLIError } from "../core/errors.ts";
import { makeFolder, readText } from "../core/files.ts";
import { ancestors, isInside } from "../core/folders.ts";
import { protoFilesIn } from "./context.ts";

const COMMENT_OR_IMPORT = /\/\/.*|\/\*[\s\S]*?\*\/|\bimport\s*(?:public\s*|weak\s*)?["']([^"'\n]+)["']/g;

const importsOf = (file: string) =>
  [...readFileSync(file, "utf8").matchAll(COMMENT_OR_IMPORT)].flatMap(([, path]) => path ?? []);

/** In a workspace of its own, buf finds the other modules itself. */
function isInWorkspace(folder: string, root: string): boolean {
  return ancestors(dirname(folder))
    .filter((each) => isInside(each, root))
    .some(
      (each) =>
        existsSync(join(each, "buf.work.yaml")) || /^modules:/m.test(readText(join(each, "buf.yaml")) ?? ""),
    );
}

/**
 * Copies into `folder` each file that it imports from one of `others`, and what those import in turn. `others` are
 * relative to the checkout's `root`. Gives the paths by which they are imported.
 */
export function copyImports(folder: string, root: string, others: string[]): string[] {
  if (isInWorkspace(folder, root)) return [];
  const offered = others.map((path) => ({ path, files: new Set(protoFilesIn(join(root, path))) }));
  const files = new Set(protoFilesIn(folder));
  const copied: string[] = [];
  for (const file of files) {
    for (const wanted of importsOf(join(folder, file))) {
      const [owner, second] = files.has(wanted) ? [] : offered.filter((each) => each.files.has(wanted));
      if (!owner) continue;
      if (second) {
        const message = `${relative(root, join(folder, file))} imports ${wanted}, which both ${owner.path} and ${second.path} have. Rename one.`;
        throw new CLIError("DEFINE_FAILED", message);
      }
      makeFolder(dirname(join(folder, wanted)));
      copyFileSync(join(root, owner.path, wanted), join(folder, wanted));
      files.add(wanted);
      copied.push(wanted);
    }
  }
  return copied;
}
