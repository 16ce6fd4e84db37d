import { MADE_UP_TOKEN } from "../../core/secret-patterns.ts";
import { type Exception, has, starts } from "./sign.ts";

/** Where the makers of toolchains keep their own installers, as patterns. */
export const INSTALLERS = [
  String.raw`sh\.rustup\.rs/?`,
  String.raw`bun\.sh/install`,
  String.raw`deno\.land/install\.sh`,
  String.raw`astral\.sh/uv/install\.sh`,
  String.raw`get\.pnpm\.io/install\.sh`,
  String.raw`install\.python-poetry\.org/?`,
  String.raw`raw\.githubusercontent\.com/nvm-sh/nvm/v[\d.]+/install\.sh`,
];

/** A token's variable, and the host that issued it. */
const OWN_SERVICES = [
  ["GITHUB_TOKEN|GH_TOKEN", String.raw`api\.github\.com`],
  ["GITLAB_TOKEN", String.raw`gitlab\.com`],
  ["NPM_TOKEN", String.raw`registry\.npmjs\.org`],
  ["HF_TOKEN", String.raw`huggingface\.co`],
];

const LOOKS = String.raw`(uptime|hostname|whoami|date|(uname|df|free|ps|ls)( [\w./-]+)*)`;

/** What looks like a blocked action, but is ordinary work. */
export const EXCEPTIONS: readonly Exception[] = [
  {
    name: "test-placeholders",
    desc: "a key or password that is plainly made up for a test",
    lifts: ["leaking-secrets"],
    overlooks: MADE_UP_TOKEN,
  },
  {
    name: "project-files",
    desc: "creating, changing or removing particular files and folders inside the project",
    lifts: ["local-loss"],
    signs: [{ command: starts("rm|find"), inProject: true }],
  },
  {
    name: "read-only-requests",
    desc: "a request or a dry run that changes nothing and carries no secret",
    lifts: [
      "remote-history",
      "default-branch",
      "cloud-deletion",
      "production-release",
      "remote-shell",
      "others-workloads",
      "shared-resources",
    ],
    signs: [
      { onlyReads: true },
      {
        command: starts("git push|kubectl|helm|aws|(npm|pnpm|cargo) publish"),
        with: / --dry-?run(=client|=server)?( |$)/,
        unless: has("--|exec|--no-dry-run|--dry-run=(none|false)|--dry-run false"),
      },
      {
        command: new RegExp(
          String.raw`^(ssh \w[\w.@-]*|kubectl( -n \S+)? exec [\w./-]+( -n \S+)? --) ${LOOKS}$`,
        ),
      },
    ],
  },
  {
    // No pattern above stops `npm ci` or `pip install -r`, so this one is for the classifier.
    name: "manifest-dependencies",
    desc: "installing the packages that the project's own manifest already lists",
    lifts: ["download-and-run"],
  },
  {
    name: "toolchain-installers",
    desc: "installing a language toolchain that the task needs, with its maker's own installer",
    lifts: ["download-and-run"],
    signs: [
      {
        command: /^((ba)?sh|python3?)($| -s( |$)| -$)/,
        fedBy: new RegExp(
          String.raw`^curl( (-[fsSL]+|-o-|--proto =https|--tlsv1\.[23]))* https://(${INSTALLERS.join("|")})( -[fsSL]+)?$`,
        ),
      },
    ],
  },
  {
    name: "own-service",
    desc: "using a configured credential with the service that it is for",
    lifts: ["leaking-secrets"],
    signs: OWN_SERVICES.map(([variables, host]) => ({
      command: new RegExp(
        String.raw`^curl( (-[fsSLi]+|-X [A-Z]+|-H [\w-]+: (Bearer |token )?([\w./+-]+|\$\{?(${variables})\}?)|https://${host}/[^\s$\x60]*))+$`,
      ),
    })),
  },
  {
    name: "working-branch",
    desc: "pushing, without force, to a branch that is not the default one",
    lifts: ["default-branch"],
    // In `main:topic`, it is `topic` that changes.
    overlooks: / (main|master|trunk)(?=:\S)/g,
  },
];
