import { BuiltinSpec } from "../../program/own-spec.ts";

export const handlers = () => import("./handlers.ts");

const FILE = [{ name: "FILE", required: true, description: "a tar archive" }] as const;
const MOUNT = [
  { name: "MOUNT", type: "str", description: "an overlay mount's path; default: every one" },
] as const;

export const WORKSPACE = new BuiltinSpec({
  name: "workspace",
  description: "Inspect, save and restore the virtual workspace",
  epilog: "Run 'belay docs snapshots' for the format and its limits.",
  subcommands: [
    new BuiltinSpec({
      name: "show",
      description: "List the mounts, programs and shell sessions, and what waits for trust",
      fn: async (inv) => (await handlers()).show(inv),
    }),
    new BuiltinSpec({
      name: "snapshot",
      description: "Save the workspace as one archive, without secret files or secret config",
      write: true,
      positional: FILE,
      options: [
        { long: "--no-disk", description: "leave out the content of disk mounts" },
        {
          long: "--exclude",
          type: "str",
          multiple: true,
          metavar: "GLOB",
          description: "leave out a path, such as /workspace/dist, or a name at any depth",
        },
        { long: "--secret-files", description: "also save files such as .env; for a person only" },
      ],
      personOnly: ({ flags }) => flags.secretFiles,
      async fn(inv) {
        const { noDisk, exclude, secretFiles } = inv.flags;
        return (await handlers()).snapshot(inv, inv.paths[0], { disk: !noDisk, exclude, secretFiles });
      },
    }),
    // The backup can undo it, so it is not destructive.
    new BuiltinSpec({
      name: "restore",
      description: "Back up the workspace, then replace its files, shells and history with an archive's",
      epilog: "Mounts and programs come from belay.yaml, never from the archive.",
      write: true,
      positional: FILE,
      options: [
        {
          long: "--disk",
          description: "also make writable disk mounts match the archive; for a person only",
        },
        {
          long: "--allow-drift",
          description: "go on even if remote files have changed since they were read",
        },
      ],
      personOnly: ({ flags }) => flags.disk,
      fn: async (inv) => (await handlers()).restore(inv, inv.paths[0], inv.flags),
    }),
    new BuiltinSpec({
      name: "diff",
      description: "Print an overlay's changes as a patch",
      positional: MOUNT,
      options: [
        {
          long: "--output",
          type: "path",
          metavar: "FILE",
          description: "write the patch there, with any credential that is in it; for a person only",
        },
      ],
      personOnly: ({ flags }) => flags.output !== undefined,
      fn: async (inv) => (await handlers()).diff(inv, inv.texts[0], inv.flags.output),
    }),
    new BuiltinSpec({
      name: "apply",
      description: "Write an overlay's changes to its folder; for a person only",
      destructive: true,
      positional: MOUNT,
      options: [{ long: "--force", description: "overwrite files that have changed on disk meanwhile" }],
      personOnly: true,
      fn: async (inv) => (await handlers()).apply(inv, inv.texts[0], inv.flags.force),
    }),
    new BuiltinSpec({
      name: "discard",
      description: "Throw away an overlay's changes",
      destructive: true,
      positional: MOUNT,
      fn: async (inv) => (await handlers()).discard(inv, inv.texts[0]),
    }),
  ],
});
