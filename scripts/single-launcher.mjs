// The code of the single file, which unpacks Belay into its cache folder once and runs it from there.
// It is bundled to work as either kind of module, since a user may give the file any name.

import { unpackedFolder } from "../src/core/folders.ts";

const fs = process.getBuiltinModule("node:fs");
const { dirname, join } = process.getBuiltinModule("node:path");

const MAIN = "dist/main.cjs";

/** The archive is a line of JSON that lists each file's name, size and mode, and then their contents. */
function unpack(archive, folder) {
  const bytes = process.getBuiltinModule("node:zlib").brotliDecompressSync(Buffer.from(archive, "base64"));
  let position = bytes.indexOf("\n") + 1;
  for (const [name, size, mode] of JSON.parse(bytes.toString("utf8", 0, position))) {
    const path = join(folder, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, bytes.subarray(position, position + size), { mode });
    position += size;
  }
}

const remove = (folder) => fs.rmSync(folder, { recursive: true, force: true });

const isUnpacked = (folder) => fs.existsSync(join(folder, MAIN));

/** Unpacks beside the folder and then renames, so that no run sees half of it. */
function intoCache(archive, folder) {
  fs.mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = fs.mkdtempSync(`${folder}.unpacking-`);
  try {
    unpack(archive, draft);
    fs.renameSync(draft, folder);
  } catch (error) {
    remove(draft);
    // Another run may have been quicker.
    if (!isUnpacked(folder)) throw error;
  }
  return folder;
}

function forThisRun(archive) {
  const folder = fs.mkdtempSync(join(process.env.TMPDIR || "/tmp", "belay-unpacked-"));
  process.on("exit", () => remove(folder));
  unpack(archive, folder);
  return folder;
}

function unpacked(name, readArchive) {
  const folder = join(unpackedFolder(process.env), name);
  if (isUnpacked(folder)) return folder;
  try {
    return intoCache(readArchive(), folder);
  } catch (cacheError) {
    try {
      return forThisRun(readArchive());
    } catch (tempError) {
      const causes = `${cacheError.message}; ${tempError.message}`;
      console.error(`belay: cannot unpack itself (${causes}). Set BELAY_HOME to a folder that it can write.`);
      process.exit(1);
    }
  }
}

/** `name` differs whenever the archive does. Behind a function, the archive costs a later run only V8's scan. */
export function launch(name, readArchive) {
  const main = join(unpacked(name, readArchive), MAIN);
  process.getBuiltinModule("node:module").createRequire(main)(main);
}
