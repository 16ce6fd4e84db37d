// The commands that build, test and lint a project, and those that run its code.

/** A script or target that checks the project, with any ending that does not speak of a release. */
const SCRIPT =
  "(tests?|build|lint|check|type-?check|types|tsc|format|fmt|vet|compile|coverage|e2e|verify|validate|prettier|eslint)" +
  String.raw`([:_-](?!\S*(deploy|publish|release|prod|push|install))[\w:-]+)?`;

/** What picks the packages of a JavaScript workspace. A folder that it names must be in the project, like any other. */
const WORKSPACE_OPTION = String.raw`(-r|-ws|-s|--(recursive|workspaces|silent|if-present|parallel|stream)|(-[FwC]|--(filter|workspace|dir|cwd|prefix))[ =]\S+|-w)`;

/** Each only finds the program that follows it, in the project's own environment. */
const LAUNCHERS = [
  /^(\S*\/)?((\.?venv[\w.-]*|\.?env|\.tox\/[\w.-]+|vendor)\/bin|node_modules\/\.bin)\//,
  /^(\.\/)?bin\/(?=(rails|rake|rspec|rubocop|phpunit)( |$))/,
  /^\S*\/(?=(gradlew|mvnw)( |$))/,
  new RegExp(`(?<=^(npm|pnpm|yarn|bun) (run )?)(${WORKSPACE_OPTION} )+(?=${SCRIPT}( |$)|(run|exec|t) )`),
  /(?<=^yarn )(workspace \S+|workspaces( foreach( -[Apt]+| --all)*)?) /,
  /^(npx|bunx|bun x|(npm|pnpm|yarn) exec)( (-y|--yes|--no|--no-install|--))* /,
  new RegExp(`^(pnpm|yarn|bun) (?!(run )?${SCRIPT}( |$))(run )?`),
  /^(uv|poetry|pipenv|pdm|hatch|rye|pixi) run( (-q|--(frozen|locked|no-sync|dev|all-extras|active)|(-e|--(extra|group|package))[ =]\S+|--))* /,
  /^(conda|mamba|micromamba) run (-n|--name) \S+ /,
  /^(bundle|composer) exec /,
  /^(python[\d.]*( -[BWXu]\S*)*|coverage run) -m /,
];

/** A program with any arguments. */
const tools = (names: string) => new RegExp(`^(${names.replaceAll(" ", "|")})( |$)`);

/** A program with one of these verbs, and then any arguments. */
const verbs = (programs: string, names: string) => new RegExp(`^(${programs}) (${names})( |$)`);

/** A program all of whose words are these: any other could be a target that installs or releases. */
const only = (programs: string, ...words: string[]) => new RegExp(`^(${programs})( (${words.join("|")}))*$`);

const RUNNERS = [
  // JavaScript
  new RegExp(`^(npm|pnpm|yarn|bun|composer) (run |run-script )?(t|${SCRIPT})( |$)`),
  tools("tsc vue-tsc vitest jest mocha ava eslint oxlint stylelint prettier biome svelte-check"),
  verbs("playwright", "test"),
  verbs("cypress", "run"),
  verbs("vite|next|astro|ng", "build|lint|check|test"),
  verbs("deno", "test|lint|fmt|check"),
  verbs("node|tsx", "--test|--check"),
  only("(turbo|lerna)( run)?(?= )", SCRIPT, String.raw`(-F|--(filter|scope))[ =]\S+`, "--(force|continue)"),
  new RegExp(
    String.raw`^nx (${SCRIPT}( [\w@/-]+)?|run [\w@/-]+:${SCRIPT}|(run-many|affected) (-t|--targets?)[ =]${SCRIPT})$`,
  ),
  // Python
  tools("pytest py.test unittest mypy pyright ruff black isort flake8 pylint py_compile compileall"),
  only("tox|nox", "-[pq]", String.raw`-[es] (py[\d.]*|${SCRIPT})`),
  verbs(String.raw`python[\d.]* manage\.py|django-admin`, "test|check"),
  verbs("coverage", "report"),
  verbs("hatch", "test|fmt"),
  /^(source|\.) (\S*\/)?(\.?venv[\w.-]*|\.?env)\/bin\/activate$/,
  // Rust and Go
  verbs(String.raw`cargo( \+[\w.-]+)?`, "build|check|clippy|fmt|test|doc|tree|metadata|nextest run"),
  verbs("go", "build|fmt|list|test|vet"),
  verbs("golangci-lint", "run"),
  tools("gofmt goimports staticcheck rustfmt"),
  // The JVM
  only(
    "mvnw?",
    "clean|validate|compile|test-compile|test|package|verify|(checkstyle|spotless):(check|apply)",
    String.raw`-([BqoUe]|am|ntp)|--(batch-mode|quiet|offline)|-pl \S+|-D\S+`,
  ),
  only(
    "gradlew?",
    String.raw`(?!\S*([Pp]ublish|[Dd]eploy|[Uu]pload))[\w:-]*?(?<![\w-])(clean|build|check|detekt|\w+Test|(test|assemble|compile|lint|spotless|ktlint)\w*)`,
    String.raw`-[qi]|--(info|quiet|stacktrace|offline|no-daemon|continue|rerun-tasks|console=plain)|(--tests|-x) \S+`,
  ),
  only("(sbt|lein)(?= )", "clean|compile|test|check|scalafmt\\w*"),
  // .NET, Ruby, PHP and Elixir
  verbs("dotnet(?!.* [-/](t|target):)", "test|build|format"),
  tools("rspec rubocop standardrb phpunit pest phpstan psalm phpcs php-cs-fixer pint"),
  only("rake(?= )", "spec|rubocop", SCRIPT),
  verbs("rails|php artisan", "test"),
  verbs("php|ruby", "-[lc] [^-]\\S*$"),
  verbs("mix", "test|compile|format|credo|dialyzer"),
  // Swift, Dart, Haskell and Zig
  verbs("swift|stack|cabal|bazel|bazelisk", "build|test"),
  only(
    "xcodebuild(?= )",
    "clean|build|test|-quiet",
    String.raw`-(scheme|workspace|project|destination|configuration|sdk) \S+`,
  ),
  verbs("dart|flutter", "test|analyze|format"),
  verbs("zig", "test|fmt"),
  only("zig build", "test"),
  tools("swiftlint shellcheck clang-format clang-tidy"),
  // C, and task runners
  only("make|just|task|ninja", "all", SCRIPT, String.raw`-[ks]|-j ?\d*|-C \S+|(V|VERBOSE|DEBUG|CI)=\w+`),
  only("cmake(?= )", String.raw`\.\.?|(--build|-[SBG]|--preset) \S+|-D\S+|(-j|--parallel)( ?\d+)?`),
  verbs("meson", "compile|test"),
  tools("ctest"),
  verbs("terraform|tofu", "fmt|validate"),
];

/** These point a build tool at other code than the project's. */
const REDIRECTING_OPTION =
  / --?(prefix|script-shell|node-options|exec|toolexec|config(?![ =]\w[\w./-]*( |$))|manifest-path|import|require|loader|experimental-loader|vettool|ldflags|eval)|^(?!pytest).* -r( |$)/;

/** Whether a command is one of the usual ways to build, test or lint a project. */
export function isRunner(name: string, args: string[]): boolean {
  // A space inside one argument must not pass for the start of another.
  const typed = [name, ...args].map((word) => word.replace(/\s/g, "_")).join(" ");
  const line = LAUNCHERS.reduce((rest, launcher) => rest.replace(launcher, ""), typed);
  return RUNNERS.some((runner) => runner.test(line)) && !REDIRECTING_OPTION.test(line);
}

/** Variables that only tune a runner. A path in one must be in the project, like any other. */
const RUNNER_VARIABLE =
  /^(PYTHONPATH=[\w./-]*(:(?!\/|\.\.)[\w./-]*)*|(PYTHON(UNBUFFERED|DONTWRITEBYTECODE|HASHSEED|WARNINGS)|RUST_LOG|CGO_ENABLED|GO(OS|ARCH)|DJANGO_SETTINGS_MODULE)=[\w.,:=-]*|(RAILS|RACK|MIX|APP)_ENV=test|NODE_OPTIONS=--(max-old-space-size=\d+|experimental-vm-modules))$/;

export const tunesRunner = (assignment: string): boolean => RUNNER_VARIABLE.test(assignment);

/** Even to print a version, these may start a program that a file in the project names. */
const ALWAYS_RUNS_PROJECT = /^(yarn|pnpm|bun|cargo|rustc|uv)$/;

/** Programs whose effect the gate cannot tell, but which take no code from the folder that they run in. */
const RUNS_NO_PROJECT =
  /^(belay|curl|wget|gh|aws|gcloud|az|kubectl|ssh|scp|rsync|psql|mysql|redis-cli|kill|pkill|ping|nc|tar|zip|unzip|gzip|gunzip|xz|bzip2|zstd|patch|mktemp|systemctl|find|sort|rg|set|export|unset|read|test|\[|printf)$/;

/** Whether a command may run code that came with the project. One that is not known may. */
export function mayRunProject(name: string, isUnderstood: boolean): boolean {
  return ALWAYS_RUNS_PROJECT.test(name) || (!isUnderstood && !RUNS_NO_PROJECT.test(name));
}
