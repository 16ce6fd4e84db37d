import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

export const GIT = "git -c user.name=test -c user.email=test@example.com";

export const ALLOWING = { ".belay/settings.json": { permissions: { allow: ["Bash(make *)"] } } };

/** Adds ways to work in any folder of a scratch place. A folder is named from the place's root, such as `project`. */
export function withFolders(place) {
  const at = (folder) => ({ cwd: join(place.root, folder) });
  async function sh(line) {
    const { exitCode, stdout, stderr } = await place.shell(line, at("."));
    if (exitCode !== 0) throw new Error(`${line}: ${stderr}`);
    return stdout;
  }
  const run = (folder, line) => place.belay(Array.isArray(line) ? line : line.split(" "), at(folder));
  const json = async (folder, line) =>
    (await run(folder, ["--json", ...(Array.isArray(line) ? line : line.split(" "))])).json;
  function talk(folder, flags, ...replies) {
    place.model.steps.push(...replies, say("Done."));
    return run(folder, `-p go ${flags}`);
  }
  /** What Belay shows of the project in a folder. */
  async function known(folder) {
    const lines = ["sessions list", "memory list", "trust --check"];
    const [sessions, memory, trust] = await Promise.all(lines.map((line) => json(folder, line)));
    return {
      sessions: sessions.items.map(({ id }) => id).sort(),
      memory: memory.items.map(({ name }) => name).sort(),
      trust: [trust.code, ...trust.items.map(({ status }) => status)].join(" "),
    };
  }
  return { ...place, sh, run, json, talk, known };
}

/** A real repository in `project`, with its files committed. */
export async function repository(files = {}) {
  const place = withFolders(await scratch({ files: { "notes.txt": "first\n", ...files } }));
  await place.sh(`cd project && git init -q && git add -A && ${GIT} commit -qm first`);
  return place;
}

/** Makes all that is in a folder look as if it was last touched `days` ago. */
export function age(folder, days) {
  const then = new Date(Date.now() - days * 86_400_000);
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true }))
    if (entry.isFile()) utimesSync(join(entry.parentPath, entry.name), then, then);
}
