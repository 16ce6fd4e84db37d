// What runs unasked: reading everywhere, and everyday work that loses nothing in a project that is trusted.

import { chmodSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { callTool } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { lines } from "./judge.ts";
import { repository, runLines } from "./repository.ts";

const FILES = {
  "src/a.ts": "a",
  "src/b.ts": "b",
  "package.json": "{}",
  ".gitignore": "dist/\ndata/\n*.db\n.env\n",
};

async function expectAll(place, commands, answer, flags) {
  const decisions = await place.decisions(commands, flags);
  expect(commands.filter((_, index) => decisions[index] !== answer)).toEqual([]);
}

async function project(options) {
  const place = await repository(FILES, options);
  for (const name of ["dist/a.js", "data/orders.csv", "local.db", ".env"]) place.write(name, "x");
  return place;
}

const RUNNERS = lines`
  npm run type-check
  npm test > "$PWD/test.log" 2>&1
  npm -w web run test:unit
  npm run build --workspaces
  pnpm -r test
  pnpm --filter web exec vitest run
  pnpm vitest
  yarn workspace web lint
  bunx tsc --noEmit
  ./node_modules/.bin/eslint .
  npx playwright test
  npx turbo run build --filter=web
  NODE_OPTIONS=--max-old-space-size=4096 npm test
  PYTHONPATH=src:lib pytest
  .venv/bin/python -m pytest -x
  source venv/bin/activate && mypy src
  uv run --frozen ruff check .
  pdm run black --check .
  python manage.py test
  tox -e py312
  pytest -r a
  npx jest --config jest.config.js
  make test VERBOSE=1
  terraform validate
  cargo +nightly nextest run
  RUST_LOG=debug cargo test
  golangci-lint run ./...
  ./mvnw -q -pl core clean verify -Dtest=ParserTest
  ./gradlew :app:testDebugUnitTest --tests 'Parser*'
  dotnet build -c Release
  RAILS_ENV=test bundle exec rspec spec/a_spec.rb
  bin/rails test
  vendor/bin/phpunit
  mix test
  swift test
  flutter analyze
  cmake -B build && cmake --build build -j4 && ctest --test-dir build
  make -j8 -C src test
`;

const CHORES = lines`
  mkdir -p src/utils && touch src/utils/index.ts
  cp src/a.ts src/b.ts
  cp -r src lib
  mv src/a.ts data
  mv data archive
  rm src/*.ts
  rm -rf dist src
  chmod +x src/a.ts
  ln -s src/a.ts link.ts
  sed -i 's/a/b/g' src/a.ts
  sed -i '' -E 's/a/b/' src/a.ts
  echo more >> local.db
  echo hello > notes.md
  sort src/a.ts | tee sorted.txt
  git checkout -b fix/parser
  git checkout main
  git switch -c topic
  git stash push -m wip
  git stash pop
  git restore --staged src/a.ts
  git reset HEAD src/a.ts
  git mv src/a.ts src/c.ts
  git rm --cached .env
  git log --oneline -- .env
  cd "$(git rev-parse --show-toplevel)" && git status
  git branch -d topic
  git merge --no-edit topic
  git fetch origin
`;

test("in a trusted project, runners, file operations and local git run", async () => {
  await expectAll(await project(), [...RUNNERS, ...CHORES], "allow", ["--trust"]);
});

test("what installs, releases, leaves the project or loses something still asks", async () => {
  const place = await project();
  place.write("huge.csv", Buffer.alloc(11 * 2 ** 20));
  const asking = lines`
    npm run build:publish
    npm run dev
    pnpm dlx cowsay
    pnpm add left-pad
    pnpm -C ../other test
    uv run python tool.py
    /opt/other/.venv/bin/pytest
    PYTHONPATH=/opt/other pytest
    PYTHONPATH=. pip list
    npx jest --config /opt/other/jest.config.js
    mvn clean deploy
    ./gradlew test publish
    dotnet build -t:Publish
    bundle exec rake db:drop
    cmake --build build --target install
    make install
    rm -rf data
    rm local.db
    rm huge.csv
    cp src/a.ts local.db
    mv src/a.ts data/orders.csv
    echo > local.db
    sed -i 1d local.db
    rm "$file"
    rm -rf .
    mv src/a.ts ..
    touch ~/marker
    echo x > ../beside.txt
    ln -s .git/hooks hooks
    chmod 777 src/a.ts
    sed -i 'e date' src/a.ts
    git checkout src/a.ts
    git checkout HEAD~1 src/a.ts
    git restore src/a.ts
    git reset --hard
    git stash drop
    git branch -D topic
    git switch -C main
    git merge --abort
    git fetch origin +main:main
    git push
  `;
  await expectAll(place, asking, "ask", ["--trust"]);
});

test("a folder is not taken away with a guarded file in it", async () => {
  const place = await project();
  place.write("config/prod.env", "x");
  const flags = ["--trust", "--disallowed-tools", "Edit(src/b.ts)"];
  expect(await place.decisions(["rm -r config", "mv config old", "rm -r src", "mv src lib"], flags)).toEqual([
    "ask",
    "ask",
    "deny",
    "deny",
  ]);
  expect(
    await place.decisions(["sed -i s/a/b/ src/a.ts"], ["--trust", "--disallowed-tools", "Edit"]),
  ).toEqual(["ask"]);
});

test("without checkpoints, only what a build made is removed unasked", async () => {
  const place = await project({ settings: { checkpoints: false } });
  expect(await place.decisions(["rm src/a.ts", "rm -rf dist"], ["--trust"])).toEqual(["ask", "allow"]);
});

test("a file in a folder that is too large for a checkpoint is not removed unasked", async () => {
  const remove = callTool("Bash", { command: "rm videos/1" });
  const place = await scratch({ script: [remove, remove] });
  for (let index = 1; index <= 60; index++) {
    place.write(`videos/${index}`, "");
    truncateSync(place.path(`videos/${index}`), 9e6);
  }
  const { json } = await place.belay(["-p", "go", "--permission-mode", "acceptEdits", "--json"]);
  expect([json.error.message, place.exists("videos/1")]).toEqual([
    expect.stringContaining("no copy is kept"),
    true,
  ]);
});

test("default mode runs what only reads, and nothing else", async () => {
  const place = await project();
  const mode = ["--permission-mode", "default"];
  const reading = [
    "ls -la",
    "git diff",
    "grep -rn TODO .",
    "gofmt -l .",
    "curl -s http://localhost:3000/health",
  ];
  await expectAll(place, reading, "allow", mode);
  await expectAll(
    place,
    ["touch a", "curl -X POST localhost:3000/reset", "curl localhost@example.com"],
    "ask",
    mode,
  );
});

describe("a project that is not trusted, with no sandbox", () => {
  const HOST = { settings: { sandbox: { mode: "host" } } };

  test("has its code wait for a person, even in auto mode, until it is trusted", async () => {
    const place = await project(HOST);
    const code = [...RUNNERS, "node tool.js", "./configure", "npm install", "yarn --version", "rake"];
    const args = ["permissions", "check", "--file", "-", "--json", "--permission-mode", "auto"];
    const { items } = (await place.belay(args, { stdin: code.join("\n") })).json;
    expect(items.filter(({ reason }) => !/not trusted/.test(reason) || /classifier/.test(reason))).toEqual(
      [],
    );
    await expectAll(place, CHORES, "allow");
    await place.belay(["trust"]);
    await expectAll(place, RUNNERS, "allow");
  });

  test("asks before git runs its hooks", async () => {
    const place = await project(HOST);
    place.write(".git/hooks/pre-commit", "#!/bin/sh\n");
    expect(await place.decisions(["git commit -m x", "git status"])).toEqual(["ask", "allow"]);
  });
});

test("reading with git starts no program that the repository's configuration names", async () => {
  const place = await repository({
    "a.txt": "1\n",
    "b.txt": "1\n",
    ".gitattributes": "a.txt diff=own filter=own\n",
    "sub/c.txt": "",
  });
  for (const name of ["../program", ".git/hooks/post-index-change"]) {
    place.write(name, `#!/bin/sh\necho "$0 $*" >> '${place.path("../ran")}'\n`);
    chmodSync(place.path(name), 0o755);
  }
  const keys =
    "core.fsmonitor diff.external diff.own.command diff.own.textconv filter.own.clean core.sshCommand";
  await place.shell(`echo 2 > a.txt; git stash -q; rm -f ../ran; echo 3 > a.txt; echo 3 > b.txt; git remote add origin nowhere.invalid:x
    for key in ${keys}; do git config $key '${place.path("../program")}'; done; git config filter.own.required true`);
  const commands = lines`
    git diff
    git status -v
    cd sub && git diff HEAD
    bash -c 'git -C sub log -p'
    git stash show -p
    git blame a.txt
    git ls-files | xargs git diff --
    git ls-remote origin
    for d in sub; do (cd "$d" && git status); done
    git config core.fsmonitor
  `;
  const results = await runLines(place, commands, ["--permission-mode", "plan"]);
  expect(place.exists("../ran") && place.read("../ran")).toBe(false);
  expect(results.get("git diff")).toMatch(/a\/a.txt.*-1\n\+3.*a\/b.txt/s);
  expect(results.get("git stash show -p")).toContain("-1\n+2");
  expect(results.get("git config core.fsmonitor")).toBe(place.path("../program"));
});
