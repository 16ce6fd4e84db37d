import { join } from "node:path";
import { configError } from "../../core/errors.ts";
import { readText, storedNames } from "../../core/files.ts";
import { ancestors } from "../../core/folders.ts";
import { isObject, own, parseJson } from "../../core/formats/json.ts";

function packagesIn(modules: string): string[] {
  const namesIn = (folder: string) => storedNames(join(modules, folder));
  return namesIn("").flatMap((name) =>
    name.startsWith("@") ? namesIn(name).map((inner) => `${name}/${inner}`) : [name],
  );
}

/** What `"belay": { "programs": { NAME: "./FILE:EXPORT" } }` in a package's manifest says of one name. */
function referenceIn(folder: string, name: string): string | undefined {
  const manifest = parseJson(readText(join(folder, "package.json")) ?? "");
  const programs = isObject(manifest) && isObject(manifest.belay) ? manifest.belay.programs : undefined;
  const reference = isObject(programs) ? own(programs, name) : undefined;
  return typeof reference === "string" ? join(folder, reference) : undefined;
}

/** The reference under which the nearest installed package advertises a program. No package's code runs. */
export function findAdvertised(name: string, folder: string, where: string): string | undefined {
  for (const modules of ancestors(folder).map((each) => join(each, "node_modules"))) {
    const offering = packagesIn(modules).filter((each) => referenceIn(join(modules, each), name));
    if (offering.length > 1)
      throw configError(where, `${offering.join(" and ")} each advertise '${name}'. Write PACKAGE:EXPORT.`);
    if (offering[0]) return referenceIn(join(modules, offering[0]), name);
  }
  return undefined;
}
