import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { auditCli } from "../../src/testing.ts";
import { ROOT, scratch } from "../support/scratch.ts";

export const READS = ["list", "tags", "show"];

/** A busy machine must not pass for a hang. */
export const PATIENT = ["--timeout", "60"];

/** A place with the `notes` fixture on its PATH. */
export async function notesPlace(fault = "", { env = {}, ...options } = {}) {
  const place = await scratch({ files: { "../calls": "" }, ...options, env: { FAULT: fault, ...env } });
  place.env.CALLS = place.path("../calls");
  symlinkSync(join(import.meta.dirname, "fixtures/notes"), place.path("../bin/notes"));
  return Object.assign(place, {
    calls: () => place.read("../calls").split("\n").filter(Boolean),
    audit: (options = {}, command = ["notes"]) =>
      auditCli(command, {
        readOnly: READS,
        timeoutSeconds: 60,
        env: place.env,
        cwd: place.project,
        ...options,
      }),
  });
}

/** A toolkit program with one leaf of each kind. Each that runs adds its name to the calls. */
export function writeKit(place) {
  place.write(
    "kit.mjs",
    `import { appendFileSync } from "node:fs";
    import { CLISpec, runCli } from "${join(ROOT, "dist/lib/index.js")}";
    const fn = ({ argv, env }) => (appendFileSync(env.CALLS, argv[0] + "\\n"), { ran: argv[0] });
    const kinds = {
      peek: {}, edit: { write: true }, drop: { destructive: true }, reveal: { production: true },
      fetch: { audit: false }, serve: {},
    };
    const subcommands = Object.entries(kinds).map(([name, kind]) => new CLISpec({ name, description: name, fn, ...kind }));
    await runCli(new CLISpec({ name: "kit", version: "1.0.0", subcommands }));`,
  );
  return ["node", "kit.mjs"];
}

export const example = (...parts) => join(ROOT, "examples", ...parts);

/** Resolves to the verbs that succeeded. */
export async function expectClean(place, command, readOnly = []) {
  const named = readOnly.flatMap((verb) => ["--read-only", verb]);
  const { json, exitCode } = await place.belay(["audit", ...PATIENT, "--json", ...named, "--", ...command]);
  expect([exitCode, json.findings ?? json]).toEqual([0, []]);
  return json.probed.filter(({ succeeded }) => succeeded).map(({ verb }) => verb);
}
