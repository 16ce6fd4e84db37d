// A command that finds files for itself gets no more than Read would. The files hold prose, so no redaction can help.

import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lines } from "./judge.ts";
import { repository, runLines } from "./repository.ts";

const FILES = {
  "src/app.js": "// needle in the source\n",
  ".env.example": "# needle in a sample\n",
  ".env": "# needle UNSEEN one\n",
  "deploy/prod.env": "# needle UNSEEN two\n",
  "deploy/odd [name]*.key": "# needle UNSEEN three\n",
  "private/pay.txt": "needle UNSEEN four\n",
  "docs/deep/plan.secret": "needle UNSEEN five\n",
};

const DENY = ["--disallowed-tools", "Read(private/**),Read(*.secret)"];

const ALLOWED = ["--trust", "--permission-mode", "dontAsk", "--allowed-tools", "Bash,Edit"];

async function expectHidden(place, commands, flags = []) {
  const results = await runLines(place, commands, ["--permission-mode", "plan", ...DENY, ...flags]);
  for (const [command, result] of results) {
    expect.soft(result, command).not.toContain("UNSEEN");
    expect.soft(result, command).toContain("needle in the source");
  }
  return results;
}

test("a search runs unasked, and leaves out secret and denied files", async () => {
  const place = await repository(FILES);
  symlinkSync(".env", place.path("innocent.txt"));
  symlinkSync("../private", place.path("src/door"));
  symlinkSync("../innocent.txt", place.path("src/chain"));
  const results = await expectHidden(
    place,
    lines`
      cat $(echo src/app.js src/chain) $(echo src/do)or/pay.txt
      grep -rn needle .
      grep -R needle
      egrep -rh --include='*' needle "$PWD"
      grep -r --include '*.js' --include '*.env' -e needle -- .
      grep -A 3 --recursive needle deploy src
      cd src && timeout 9 /usr/bin/grep -r needle .. | sort
      bash -c "sh -c 'grep -r needle .'"
      echo "$(grep -r needle .)" ´grep -rh needle .´
      for d in . src; do grep -r needle "$d"; done
      find . -name .git -prune -o -type f -exec cat {} +
      find . -name .git -prune -o ! -type d -exec grep needle {} \;
      find . -name .git -prune -o -type f -print0 | xargs -0 head
      git ls-files -z | xargs -0 -I{} tail {}
      cat $(git ls-files)
      git ls-files | while read -r f; do cat "$f"; done
      cat src/app.js; cd "$(echo private)" && cat pay.txt
      git grep needle
      git grep -a needle HEAD
    `,
  );
  expect(results.get("grep -rn needle .")).toContain("needle in a sample");
  expect(results.get("grep -rn needle .")).toMatch(/skipped these names.*\.env, .*private\//);
  expect(results.get("git ls-files -z | xargs -0 -I{} tail {}")).toContain(
    "Left out, as secret or denied: .env]",
  );
});

test("a name that find or xargs writes into a script is checked too", async () => {
  const commands = lines`
    git ls-files | xargs -I{} sh -c 'echo "{}"; cat "{}"'
    git ls-files | xargs -I % bash -c "head '%' | sort"
    find . -name .git -prune -o -type f -exec sh -c 'tail "{}"' \;
  `;
  const results = await runLines(await repository(FILES), commands, [...ALLOWED, ...DENY]);
  for (const [command, result] of results) {
    expect.soft(result, command).not.toContain("UNSEEN");
    expect.soft(result, command).toContain("needle in the source");
  }
});

test("a rewrite of many files reaches every ordinary one, and leaves the hidden ones whole", async () => {
  const place = await repository(FILES);
  const commands = lines`
    git ls-files -z | xargs -0 sed -i.bak s/needle/pin/
    git ls-files | while read -r f; do sed s/pin/nail/ "$f" > new && node -e 'fs.copyFileSync("new", process.argv[1])' "$f"; done
  `;
  await runLines(place, commands, ALLOWED);
  const { stdout } = await place.shell("cat src/app.js deploy/prod.env");
  expect(stdout).toBe(`// nail in the source\n${FILES["deploy/prod.env"]}`);
});

test("an ordinary file with a denied one's name is searched by ripgrep, and named after grep", async () => {
  const { rgPath } = await import("@vscode/ripgrep");
  const place = await repository({ ...FILES, "src/private/a.js": "needle in a namesake\n" });
  symlinkSync(rgPath, place.path("../bin/rg"));
  const results = await expectHidden(place, [
    "rg needle .",
    "rg needle ./src/ docs",
    "rg needle src/..",
    "grep -r needle .",
  ]);
  expect(results.get("rg needle .")).toContain("needle in a namesake");
  for (const command of ["rg needle src/..", "grep -r needle ."])
    expect(results.get(command)).toContain("for their names: src/private.");
});

test("ripgrep leaves them out, whatever it is told to include", async () => {
  const { rgPath } = await import("@vscode/ripgrep");
  const place = await repository(FILES);
  symlinkSync(rgPath, place.path("../bin/rg"));
  await expectHidden(place, [
    "rg needle .",
    "rg -uuu needle . -g '*'",
    "rg --hidden --iglob=* needle deploy docs src",
  ]);
});

test("a search that has nothing to leave out runs as typed, and says nothing", async () => {
  const results = await runLines(
    await repository(FILES),
    ["grep -r needle src"],
    ["--permission-mode", "default"],
  );
  expect([...results.values()]).toEqual(["src/app.js:// needle in the source"]);
});

test("the user's own check runs as it was typed", async () => {
  const place = await repository(FILES);
  expect((await place.belay(["-p", "go", "--until", "grep -rq UNSEEN deploy"])).exitCode).toBe(0);
});

test("a search is followed into the folder that env moves to, and a saved patch says what it lacks", async () => {
  const place = await repository(FILES);
  const commands = ["env -C docs/deep grep -r needle ../..", "git diff > all.patch"];
  const [found, saved] = (await runLines(place, commands, ["-y", ...DENY])).values();
  expect(found).toContain("needle in the source");
  expect(found).not.toMatch(/UNSEEN (four|five)/);
  expect(saved).toBe("[Secret and denied files are left out.]");
});

test("a search that starts inside a denied folder gets nothing, however it came there", async () => {
  const commands = [
    "cd private && grep -r needle",
    'cd "$(echo private)" && grep -r needle',
    "env -C private grep -r needle",
  ];
  for (const result of (await runLines(await repository(FILES), commands, ["-y", ...DENY])).values())
    expect(result).toMatch(/^(?!.*UNSEEN).*denie[sd]/s);
});

test("with -y, only the deny rules hide a file, as for Read", async () => {
  const [result] = (await runLines(await repository(FILES), ["grep -rl needle ."], ["-y", ...DENY])).values();
  expect(result).toContain("./deploy/prod.env");
  expect(result).not.toContain("pay.txt");
});

describe("git's patches", () => {
  const PATCHES = lines`
    git diff
    git --no-pager diff HEAD --word-diff | cat
    git diff --text
    git -C src diff
    git log -p
    git log --graph --patch --all
    git show HEAD~1
    git status -vv
  `;

  async function withHistory(files) {
    const place = await repository({ ...files, "old/id_rsa": "UNSEEN six\n" });
    await place.shell("git rm -q old/id_rsa && git commit -qm second");
    for (const name of Object.keys(FILES)) place.write(name, `${FILES[name]}more\n`);
    return place;
  }

  test("say that a hidden file changed, and not how, even if it is long gone", async () => {
    const results = await expectHidden(await withHistory(FILES), PATCHES);
    expect(results.get("git diff")).toContain("Binary files a/.env and b/.env differ");
    expect(results.get("git diff")).toContain("needle in a sample");
    expect(results.get("git diff")).toMatch(/as binary\.]$/);
  });

  test("leave it out where the repository's attributes say how to compare it", async () => {
    await expectHidden(
      await withHistory({ ...FILES, ".gitattributes": "*.txt diff=markdown\n" }),
      PATCHES.slice(0, -1),
    );
  });
});

test("a command that cannot leave a file out is judged as if it had named it", async () => {
  const place = await repository({ ...FILES, "dist/app.js": "" });
  const decisions = await place.decisions(
    lines`
      tar czf /tmp/all.tgz deploy
      zip -r out.zip deploy
      cp -r deploy copy
      diff -r src deploy
      git diff --no-index src deploy
      tar cf - docs
      git archive HEAD
      find . -type f | xargs tar cf out.tar
      mv docs elsewhere
      tar czf out.tgz -C dist .
      tar czf out.tgz --exclude='*.env' --exclude '*.key' deploy
      cp -r src deploy
      diff -r src dist
      diff <(ls src) <(ls dist)
      find deploy -name '*.png' -exec cp {} dist \;
      for f in src/*; do cp "$f" "$f.bak"; done
    `,
    ["--allowed-tools", "Bash", "--trust", ...DENY],
  );
  expect(decisions).toEqual([...Array(5).fill("ask"), ...Array(4).fill("deny"), ...Array(7).fill("allow")]);
});

test("the usual secret files ask, and their look-alikes do not", async () => {
  const secret =
    "prod.env .dev.vars tls/server.key a.auto.tfvars terraform.tfstate.backup ~/.zsh_history ~/.cargo/credentials.toml";
  const ordinary = [
    ".env.example",
    "example.env",
    "terraform.tfvars.sample",
    "src/env.ts",
    "keys.ts",
    "id_rsa.pub",
  ];
  const place = await repository({ "a.txt": "" });
  const asking = secret.split(" ").map((name) => `cat ${name}`);
  const running = [
    ...ordinary.map((name) => `cat ${name}`),
    "grep -A 3 process.env a.txt",
    "git grep import.meta.env",
  ];
  expect(await place.decisions([...asking, ...running])).toEqual([
    ...asking.map(() => "ask"),
    ...running.map(() => "allow"),
  ]);
});

test("staging or committing a secret file asks, and other staging does not", async () => {
  const place = await repository({ "src/a.js": "", "tracked.key": "", ".gitignore": "ignored.env\n" });
  for (const name of ["src/a.js", "ignored.env"]) place.write(name, "new");
  const everything = [
    "git add -A",
    "git add .",
    "git commit -am wip",
    "git add -f .",
    "git add src",
    "git commit -m 'the .env'",
  ];
  expect(await place.decisions(everything)).toEqual(["allow", "allow", "allow", "ask", "allow", "allow"]);
  place.write("config/.dev.vars", "new");
  expect(await place.decisions(everything)).toEqual(["ask", "ask", "allow", "ask", "allow", "allow"]);
  place.write("tracked.key", "new");
  expect(await place.decisions(everything)).toEqual(["ask", "ask", "ask", "ask", "allow", "allow"]);
  await place.shell("git add tracked.key");
  expect(await place.decisions(["git commit -m x"])).toEqual(["ask"]);
  await place.shell("rm -rf .git");
  expect(await place.decisions(["git init && git add . && git commit -m first"], ["--trust"])).toEqual([
    "ask",
  ]);
});
