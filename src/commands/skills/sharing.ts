import { BuiltinSpec } from "../../program/own-spec.ts";
import { KEY_OPTIONS } from "../agent/key-options.ts";

const handlers = () => import("./sharing-handlers.ts");

const ID = { name: "ID", type: "str", required: true, description: "the skill's name" } as const;
const SKILL = {
  name: "SKILL",
  type: "str",
  required: true,
  description: "a skill's name, folder or file",
} as const;
const DRY_RUN = { long: "--dry-run", description: "show what would happen, and change nothing" } as const;
const PROJECT = {
  long: "--project",
  description: "in this project's .belay/skills, not with your own skills",
} as const;
const FOLDER = {
  long: "--folder",
  type: "path",
  metavar: "DIR",
  description: "in another agent's folder of skills, such as ~/.claude/skills",
} as const;

const SOURCES = `SOURCE is one of:
  ./folder or ./file             a skill, a folder of skills, NAME.skill.json, AGENTS.md or a rules file
  github:OWNER/REPO[/PATH][#REF]
  URL.git[//PATH][#REF]          any git repository
  https://…                      a file, an index, or a site with /.well-known/claude-skills.json
  registry:NAME                  from $BELAY_REGISTRY_URL
  NAME                           a bundled skill, or the registry's

Example: belay skills install github:anthropics/skills --pick pdf`;

/** The commands that bring skills in and send them out. */
export const SHARING_COMMANDS = [
  new BuiltinSpec({
    name: "install",
    aliases: ["import"],
    description: "Scan skills and copy them here",
    epilog: SOURCES,
    destructive: true,
    positional: [{ name: "SOURCE", type: "str", required: true }],
    options: [
      { long: "--list", description: "only list the skills at the source" },
      {
        long: "--pick",
        type: "str",
        multiple: true,
        metavar: "NAMES",
        description: "only these, separated by commas",
      },
      { long: "--plugins", description: "take the plugins of a Claude Code marketplace, not its skills" },
      { long: "--format", type: "str", description: "read it as skill, agents, claude, cursor or windsurf" },
      { long: "--name", type: "str", description: "the name for a converted rules file" },
      PROJECT,
      FOLDER,
      {
        long: "--force",
        description: "replace a skill that was edited, or came from elsewhere; a copy is kept",
      },
      DRY_RUN,
    ],
    // An installed skill speaks to every later session.
    personOnly: ({ flags }) => !flags.list && !flags.dryRun,
    effect: ({ flags }) => (flags.list ? "read" : "destructive"),
    preview: async (inv) => (await handlers()).previewInstall(inv),
    fn: async (inv) => (await handlers()).install(inv),
  }),
  new BuiltinSpec({
    name: "update",
    description: "Fetch installed skills again, and scan them",
    destructive: true,
    positional: [{ ...ID, required: false, description: "default: every installed skill" }],
    options: [
      FOLDER,
      { long: "--force", description: "replace a skill that was edited; a copy is kept" },
      DRY_RUN,
    ],
    personOnly: ({ flags }) => !flags.dryRun,
    effect: async (inv) => (await handlers()).effectOfUpdate(inv),
    preview: async (inv) => (await handlers()).previewUpdate(inv),
    fn: async (inv) => (await handlers()).update(inv),
  }),
  new BuiltinSpec({
    name: "uninstall",
    aliases: ["remove"],
    description: "Remove a skill from this machine; a copy of your own work is kept",
    write: true,
    positional: [ID],
    options: [{ ...PROJECT, description: "the project's, even if you have one of that name" }, FOLDER],
    fn: async (inv) => (await handlers()).uninstall(inv.texts[0], inv.flags, inv),
  }),
  new BuiltinSpec({
    name: "scan",
    description: "Check skills for secrets, hidden text and dangerous instructions",
    epilog: "It exits 1 on BLOCK. Run 'belay docs registry' for the rules.",
    positional: [{ ...SKILL, description: "a skill's name, or any source that install takes" }],
    fn: async (inv) => (await handlers()).scan(inv.texts[0], inv),
  }),
  new BuiltinSpec({
    name: "verify",
    description: "Check that a skill is as it was installed or exported, and scan it",
    positional: [SKILL],
    fn: async (inv) => (await handlers()).verify(inv.texts[0], inv),
  }),
  new BuiltinSpec({
    name: "export",
    description: "Write a skill as one file, NAME.skill.json",
    write: true,
    positional: [SKILL],
    options: [
      {
        short: "-o",
        long: "--out",
        type: "path",
        metavar: "PATH",
        description: "a file, a folder for it, or - for standard output",
      },
    ],
    fn: async (inv) => (await handlers()).exportSkill(inv.texts[0], inv.flags.out, inv),
  }),
  new BuiltinSpec({
    name: "capture",
    description: "Have the model draft a skill from a finished session",
    epilog: "It takes this project's latest session, or the one that --session-id names.",
    write: true,
    positional: [{ ...ID, description: "the new skill's name" }],
    options: [
      {
        long: "--focus",
        type: "str",
        metavar: "TEXT",
        description: "the part of the session that it should teach",
      },
      { long: "--user", description: "put it with your own skills, for every project" },
      { long: "--force", description: "draft it even if a skill already covers the task" },
      { short: "-m", long: "--model", type: "str", description: "default: the session's model" },
      ...KEY_OPTIONS,
    ],
    personOnly: true,
    fn: async (inv) => (await handlers()).capture(inv.texts[0], inv.flags, inv),
  }),
  new BuiltinSpec({
    name: "publish",
    description: "Scan a skill and send it to the registry",
    epilog: "It needs BELAY_REGISTRY_URL and BELAY_REGISTRY_TOKEN.",
    destructive: true,
    positional: [SKILL],
    options: [
      { long: "--author", type: "str", metavar: "NAME", description: "default: the skill's own" },
      DRY_RUN,
    ],
    preview: async (inv) => (await handlers()).previewPublish(inv),
    fn: async (inv) => (await handlers()).publish(inv),
  }),
  new BuiltinSpec({
    name: "delete",
    description: "Take a skill out of the registry, until it is restored",
    epilog: "To remove one from this machine, use 'belay skills uninstall'.",
    destructive: true,
    positional: [ID],
    preview: async (inv) => (await handlers()).previewDelete(inv.texts[0], inv),
    fn: async (inv) => (await handlers()).remove(inv.texts[0], inv),
  }),
  new BuiltinSpec({
    name: "restore",
    description: "Put a deleted skill back in the registry",
    destructive: true,
    positional: [ID],
    fn: async (inv) => (await handlers()).restore(inv.texts[0], inv),
  }),
  new BuiltinSpec({
    name: "feedback",
    description: "Tell a registry skill's owner something, or read what others said",
    epilog: "Without TEXT it lists the skill's feedback, which needs BELAY_REGISTRY_TOKEN.",
    write: true,
    positional: [ID],
    rest: { name: "TEXT", type: "str" },
    effect: ({ texts }) => (texts.length > 1 ? "write" : "read"),
    fn: async (inv) => (await handlers()).feedback(inv.texts[0], inv.texts.slice(1), inv),
  }),
  new BuiltinSpec({
    name: "serve",
    description: "Host a registry of skills and tools for a team",
    epilog: "Whoever has BELAY_REGISTRY_TOKEN may publish. Without that variable, the registry is read-only.",
    write: true,
    positional: [{ name: "DIR", description: "where it is kept; default: Belay's data folder" }],
    options: [
      { long: "--host", type: "str", default: "127.0.0.1", description: "the address to listen on" },
      { long: "--port", type: "int", default: 7411, description: "0 takes any free port" },
    ],
    fn: async (inv) => (await handlers()).serve(inv.paths[0], inv.flags, inv),
  }),
];
