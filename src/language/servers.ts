// Which language server serves a file, and how it is started.

import { existsSync } from "node:fs";
import { delimiter, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { isExecutable, readableNames, readText, realPath } from "../core/files.ts";
import { ancestors, isInside } from "../core/folders.ts";
import type { Env } from "../core/host.ts";

/** A server as the settings declare it. */
interface ServerDeclaration {
  command: string[];
  extensions: string[];
  /** Default: the protocol's name for the extension, or the extension without its dot. */
  languageId?: string;
  initializationOptions?: Record<string, unknown>;
  /** The answers to the server's questions about its configuration. */
  settings?: Record<string, unknown>;
}

/** `false` turns off one server, or all of them. */
export type ServerDeclarations = Record<string, ServerDeclaration | false> | false;

export interface Language extends Omit<ServerDeclaration, "command"> {
  name: string;
  /** The first that is installed is used. */
  commands: string[][];
  /** Files that mark the folder in which the server starts. */
  markers: string[];
}

/** A server that is installed. */
export interface ServerLaunch {
  language: Language;
  argv: string[];
  root: string;
  /** Folders whose times change when a package is installed. */
  libraries: string[];
  settings: Record<string, unknown>;
}

/** Where servers are looked for. */
export interface ServerSite {
  project: string;
  /** The outermost folder whose programs are the project's own. A worktree lies inside it. */
  anchor: string;
  env: Env;
}

/** `cargo check` sees only the disk, so it cannot say what was wrong before an edit. Unknown names count as experimental. */
const RUST_OPTIONS = { checkOnSave: false, diagnostics: { experimental: { enable: true } } };

const BUILT_IN: Language[] = [
  {
    name: "typescript",
    extensions: [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"],
    commands: [
      ["tsc", "--lsp", "--stdio"],
      ["typescript-language-server", "--stdio"],
      ["tsgo", "--lsp", "--stdio"],
    ],
    markers: ["package.json", "tsconfig.json", "jsconfig.json"],
    // They would download types, and while a project loads, a second server would answer for one file alone.
    initializationOptions: {
      disableAutomaticTypingAcquisition: true,
      tsserver: { useSyntaxServer: "never" },
    },
    settings: { typescript: { disableAutomaticTypeAcquisition: true } },
  },
  {
    name: "python",
    extensions: [".py", ".pyi"],
    commands: [
      ["pyright-langserver", "--stdio"],
      ["basedpyright-langserver", "--stdio"],
    ],
    markers: ["pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
    settings: { python: { analysis: { autoSearchPaths: true } } },
  },
  {
    name: "go",
    extensions: [".go"],
    commands: [["gopls"]],
    markers: ["go.work", "go.mod"],
    settings: { gopls: { diagnosticsDelay: "0s" } },
  },
  {
    name: "rust",
    extensions: [".rs"],
    commands: [["rust-analyzer"]],
    markers: ["Cargo.toml"],
    initializationOptions: RUST_OPTIONS,
    settings: { "rust-analyzer": RUST_OPTIONS },
  },
];

const LANGUAGE_IDS: Record<string, string[]> = {
  typescript: [".ts", ".mts", ".cts"],
  typescriptreact: [".tsx"],
  javascript: [".js", ".mjs", ".cjs"],
  javascriptreact: [".jsx"],
  python: [".py", ".pyi"],
  rust: [".rs"],
  ruby: [".rb"],
  c: [".h"],
  cpp: [".cc", ".cxx", ".hpp"],
  csharp: [".cs"],
  kotlin: [".kt"],
  shellscript: [".sh", ".bash"],
  yaml: [".yml"],
};

const VIRTUAL_ENVIRONMENTS = [".venv", "venv"];

/** The first TypeScript whose compiler is a language server too. */
const FIRST_TSC_WITH_SERVER = 7;

export const serves = ({ extensions }: Language, path: string): boolean =>
  extensions.some((extension) => path.endsWith(extension));

export function languageIdOf({ languageId }: Language, path: string): string {
  const extension = extname(path);
  const known = Object.keys(LANGUAGE_IDS).find((id) => LANGUAGE_IDS[id]?.includes(extension));
  return languageId ?? known ?? extension.slice(1);
}

/** Those of the settings come first, and replace a built-in one of the same name. */
export function languagesOf(declarations: ServerDeclarations = {}): Language[] {
  if (declarations === false) return [];
  const declared = Object.entries(declarations).flatMap(([name, server]) => {
    const markers = BUILT_IN.find((each) => each.name === name)?.markers ?? [];
    return server ? { ...server, name, commands: [server.command], markers } : [];
  });
  return [...declared, ...BUILT_IN.filter(({ name }) => !Object.hasOwn(declarations, name))];
}

/** npm links `tsc` into its package, and pnpm writes a script beside the package. */
function isServingCompiler(program: string): boolean {
  const manifests = [
    join(realPath(program), "../../package.json"),
    join(program, "../../typescript/package.json"),
  ];
  const major = /"version":\s*"(\d+)/.exec(readText(manifests.find(existsSync) ?? "") ?? "")?.[1];
  return Number(major) >= FIRST_TSC_WITH_SERVER;
}

function installedCommand({ commands }: Language, folders: string[], anchor: string): string[] | undefined {
  for (const folder of folders)
    for (const [word = "", ...args] of commands) {
      const program = resolve(word.includes("/") ? anchor : folder, word);
      if (isExecutable(program) && (word !== "tsc" || isServingCompiler(program))) return [program, ...args];
    }
  return undefined;
}

function sitePackages(environment: string): string[] {
  const lib = join(environment, "lib");
  return readableNames(lib).map((version) => join(lib, version, "site-packages"));
}

/** How to start this language's server for the files in `folder`, if it is installed. */
export function findServer(language: Language, folder: string, site: ServerSite): ServerLaunch | undefined {
  const { project, anchor, env } = site;
  const above = ancestors(folder).filter((each) => isInside(each, anchor));
  const environments = [
    ...above.flatMap((each) => VIRTUAL_ENVIRONMENTS.map((name) => join(each, name))),
    ...(env.VIRTUAL_ENV ? [env.VIRTUAL_ENV] : []),
  ];
  const folders = [
    ...above.map((each) => join(each, "node_modules/.bin")),
    ...environments.map((each) => join(each, "bin")),
    ...(env.PATH ?? "").split(delimiter).filter(isAbsolute),
  ];
  const argv = installedCommand(language, folders, anchor);
  if (!argv) return undefined;

  const isMarked = (each: string) => language.markers.some((name) => existsSync(join(each, name)));
  const root = above.findLast((each) => isInside(each, project) && isMarked(each)) ?? project;
  const launch = {
    language,
    argv,
    root,
    libraries: [join(root, "node_modules")],
    settings: language.settings ?? {},
  };
  if (!language.extensions.includes(".py")) return launch;

  const pythonPath = environments.map((each) => join(each, "bin/python")).find(isExecutable);
  const python = { pythonPath, ...(launch.settings.python as object | undefined) };
  const libraries = pythonPath ? sitePackages(dirname(dirname(pythonPath))) : [];
  return { ...launch, libraries, settings: { ...launch.settings, python } };
}
