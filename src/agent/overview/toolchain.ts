// What a project's own files say of its package manager and its tests. Nothing here is run.

import { isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";

/** The top of a project. */
export interface ProjectTop {
  names: string[];
  /** Only for one of `names`. */
  read(name: string): Promise<string>;
}

const NODE_MANAGERS = ["pnpm", "yarn", "bun", "npm"];

/** The file that gives each manager away. Of those for one language, the first that is found wins. */
const MANAGERS: Record<string, string>[] = [
  {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package.json": "npm",
  },
  {
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    Pipfile: "pipenv",
    "pyproject.toml": "pip",
    "requirements.txt": "pip",
    "setup.py": "pip",
  },
  { "Cargo.toml": "cargo" },
  { "go.mod": "go" },
  { Gemfile: "bundler" },
  { "composer.json": "composer" },
  { "pom.xml": "maven" },
  { "build.gradle": "gradle", "build.gradle.kts": "gradle" },
  { "mix.exs": "mix" },
];

/** A file, and the test command that goes with it. */
const USUAL_TESTS: [name: string, command: string][] = [
  ["gradlew", "./gradlew test"],
  ["mvnw", "./mvnw test"],
  ["pom.xml", "mvn test"],
  ["mix.exs", "mix test"],
  [".rspec", "bundle exec rspec"],
];

const PYTEST_CONFIGS = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];

async function manifestOf({ names, read }: ProjectTop): Promise<JsonObject> {
  const manifest = names.includes("package.json") ? parseJson(await read("package.json")) : undefined;
  return isObject(manifest) ? manifest : {};
}

/** `above` has the names in the folders up to the project's root, where a workspace keeps its one lock file. */
export async function packageManagers(top: ProjectTop, above: string[]): Promise<string[]> {
  const { packageManager } = await manifestOf(top);
  const declared = NODE_MANAGERS.find((name) => String(packageManager).startsWith(`${name}@`));
  return MANAGERS.flatMap((language) => {
    const signs = Object.entries(language);
    if (!signs.some(([name]) => top.names.includes(name))) return [];
    if (declared && "package.json" in language) return declared;
    return signs.find(([name]) => top.names.includes(name) || above.includes(name))?.[1] ?? [];
  });
}

/** The test command that a manifest or a Makefile provides. */
export async function declaredTest(top: ProjectTop, nodeManager = "npm"): Promise<string | undefined> {
  const { names, read } = top;
  const { scripts } = await manifestOf(top);
  const script = isObject(scripts) ? scripts.test : undefined;
  // `bun test` is Bun's own runner, and not the project's script.
  if (typeof script === "string" && !script.includes("no test specified"))
    return nodeManager === "bun" ? "bun run test" : `${nodeManager} test`;
  if (names.includes("Makefile") && /^test:/m.test(await read("Makefile"))) return "make test";
  if (names.includes("Cargo.toml")) return "cargo test -q";
  return names.includes("go.mod") ? "go test ./..." : undefined;
}

async function usesPytest({ names, read }: ProjectTop): Promise<boolean> {
  if (names.includes("pytest.ini") || names.includes("conftest.py")) return true;
  const texts = await Promise.all(PYTEST_CONFIGS.filter((name) => names.includes(name)).map(read));
  return texts.some((text) => /\bpytest\b/.test(text));
}

export async function testCommand(top: ProjectTop, managers: string[]): Promise<string | undefined> {
  const among = (choices: string[]) => managers.find((manager) => choices.includes(manager));
  const declared = await declaredTest(top, among(NODE_MANAGERS));
  if (declared) return declared;
  if (!(await usesPytest(top))) return USUAL_TESTS.find(([name]) => top.names.includes(name))?.[1];
  const runner = among(["uv", "poetry", "pdm", "pipenv"]);
  return runner ? `${runner} run pytest` : "python3 -m pytest";
}
