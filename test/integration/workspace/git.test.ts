// The virtual shell's git, beside the real one.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { complaint, open, output } from "../../workspace/contract.ts";
import { DiskResource, OverlayResource } from "../../workspace/library.ts";

const top = realpathSync(mkdtempSync(join(tmpdir(), "belay-test-")));
const env = { PATH: process.env.PATH, HOME: top, GIT_CONFIG_NOSYSTEM: "1", TZ: "UTC" };

const SET_UP = String.raw`
git config --global advice.statusHints false
git config --global user.name 'Zoë Doe'; git config --global user.email zoe@example.com
day=10
save() { day=$((day + 1)); export GIT_AUTHOR_DATE="2024-03-$day 09:05:00 -0330" GIT_COMMITTER_DATE="2024-04-$day 10:00:00 +0100"; git add -A; git commit -q "$@"; }
fn() { printf 'function %s() {\n  start();\n\n  %s;\n}\n\n' "$1" "$2"; }
git init -q -b main repo; cd repo; mkdir -p src/deep docs
{ fn one a; fn two b; fn three c; } > src/app.js; seq 40 > src/deep/list; printf 'no end' > 'docs/a b.txt'
printf 'caf\351\n' > docs/café; printf '\0\1' > logo.bin; ln -s src/app.js link; echo TOKEN=first > .env; echo x > gone
printf '*.log\n!keep.log\nbuild/\n' > .gitignore; echo '*.bat text eol=crlf' > .gitattributes; printf 'a\r\n' > run.bat
echo 'Al Roe <al@example.com> <old@example.com>' > .mailmap
save -m First
{ fn one a; fn extra a; fn two B; fn three c; } > src/app.js; printf '\0\2\3' > logo.bin; echo TOKEN=second > .env
save -m 'Fix (the) app' -m "$(printf 'A body\twith a tab.\n\nAnd more.')" --author 'al <old@example.com>'
git tag -a v1 -m 'Version one'; git checkout -q -b side
git mv src/deep/list src/numbers; echo 41 >> src/numbers; save -m 'Move the list'
git checkout -q main; chmod +x src/app.js; echo more >> 'docs/a b.txt'; rm link; echo plain > link; save -m 'Change kinds'
git merge -q --no-commit side; save -m 'Merge side'; git gc -q
sed -i.bak 's/^20$/twenty/' src/numbers; rm src/numbers.bak; : > empty; save -m Last
git branch -q -u side; git worktree add -q --detach ../linked v1; git clone -q --depth 2 "file://$PWD" ../shallow
git clone -q . ../conflict; (cd ../conflict; git checkout -q -b other v1; echo theirs > link2; echo 1 > empty; save -m Other; git merge -q main || true)
git worktree add -q -b elsewhere ../elsewhere; git init -q -b main ../fresh; echo x > ../fresh/f
git mv gone kept; echo staged >> src/numbers; git add src/numbers; echo unstaged >> src/numbers; rm empty
echo '  end();' >> src/app.js; printf 'caf\351s\n' > docs/café; printf 'a\r\nb\r\n' > run.bat; echo soon > later; git add -N later
mkdir -p new/in build logs hollow; touch new/in/f build/x logs/a.log keep.log 'src/my file'; git update-index --index-version 4
`;

const LINES = {
  repo: String.raw`status|status -sb|status --porcelain -uall|status -uno|status -s src new/in|diff|diff --cached|diff HEAD --stat -p
    diff v1 -U1 -- '*.js' ':!docs'|diff v1..main --name-status|diff side...HEAD~2 --numstat|diff HEAD~4 HEAD --stat|diff --quiet
    diff v1 HEAD --no-renames --diff-filter=AD --name-only|diff -w --shortstat|log|log -p|log --stat -3|log --oneline --decorate --all
    log --reverse --first-parent -p --format=%s|log -n 2 --skip=1 --pretty=fuller --date=iso|log --oneline --name-status
    log --pretty=format:'%h %an <%ae> %aN %ad%d%n%b' --date=short|log --pretty=format:%s --stat|log --oneline -- src/numbers
    log --follow --oneline --stat src/numbers|log --oneline side..main|log --oneline side...HEAD~2|log --oneline --no-merges --author=Roe
    log --oneline -i --grep='fix (\|last'|log --oneline -Sextra|log --format='%H %P %ct %aD' --since='2024-04-13 00:00' --until='2024-04-15 23:00'
    show|show v1|show HEAD~1|show --stat HEAD~1|show -s --format=%B HEAD^^|show HEAD~1^2 --oneline|show v1:src/app.js|show HEAD:src
    show :src/numbers|show v1 -- logo.bin|show HEAD:absent|log absent|blame HEAD -- src/numbers|blame -s src/app.js
    blame -L 5,+4 -e --date=short HEAD src/app.js|blame -sl -L 19,21 -L 41, src/numbers
    rev-parse HEAD v1 side~1 'v1^{commit}'|rev-parse --short HEAD|rev-parse --abbrev-ref HEAD|rev-parse --verify -q absent
    rev-parse --verify absent|rev-parse --git-dir --show-prefix --is-inside-work-tree HEAD|branch|branch --show-current
    ls-files|ls-files -z '*.js' docs|ls-files -co --exclude-standard|ls-files --others --exclude-standard -- new`,
  "repo/src": `status|status -s|status --porcelain|diff --stat .|log --oneline ../docs|show HEAD:./app.js|-C .. diff --name-only
    rev-parse --show-toplevel --git-dir --show-prefix|ls-files|ls-files ../docs|ls-files --full-name -o --exclude-standard`,
  linked: `status -sb|log --oneline --decorate|rev-parse --git-dir --abbrev-ref HEAD|branch --show-current`,
  shallow: "status|log --oneline --stat|blame src/numbers|branch -a",
  conflict: "status|status -s|ls-files|branch --list|branch -r|branch -a",
  fresh: "status|status -sb|diff|log|branch|branch --show-current|ls-files|rev-parse -q --verify HEAD",
};

beforeAll(() => void execFileSync("bash", ["--norc", "-ec", SET_UP], { cwd: top, env, stdio: "pipe" }));
afterAll(() => rmSync(top, { recursive: true }));

test.each(Object.entries(LINES))("in %s it prints what git does", async (folder, table) => {
  const cwd = join(top, folder);
  const ws = open({ [top]: new DiskResource({ root: top }) }, { cwd });
  for (const words of table.split(/(?<!\\)\||\n */)) {
    const line = `git ${words}`;
    const real = spawnSync("bash", ["--norc", "-c", line], { cwd, env, encoding: "latin1" });
    const { stdoutBytes, stderr, exitCode } = await ws.execute(line);
    expect
      .soft([Buffer.from(stdoutBytes).toString("latin1"), exitCode], `${line}: ${stderr}`)
      .toEqual([real.stdout, real.status]);
  }
});

test("it sees an overlay's changes, and what it lacks is an error", async () => {
  const ws = open({
    "/workspace": { resource: new OverlayResource({ root: join(top, "shallow") }), mode: "write" },
  });
  expect(await output(ws, "echo y > gone; touch link; git status -s")).toBe(" M gone\n");
  const lacking = [
    "commit -m x",
    "branch new",
    "rev-parse HEAD --short",
    "rev-parse HEAD:gone",
    "ls-files -o",
    "log --graph",
    "diff --word-diff",
    "log --format=%G?",
    "log --date=human",
    "show HEAD@{1}",
    "blame -C gone",
    "status --porcelain=v2",
  ];
  for (const words of lacking) expect(await complaint(ws, `git ${words}`)).toContain("not implemented");
  expect(await complaint(ws, "git -C /tmp status")).toContain("not a git repository");
});

test("history does not show a file that may not be read", async () => {
  const file = ({ operation, path }) =>
    operation === "read" && path.endsWith("/.env") ? { deny: "private" } : undefined;
  const ws = open({ "/workspace": new DiskResource({ root: join(top, "repo") }) }, { policies: [{ file }] });
  const blob = String(
    execFileSync("git", ["rev-parse", "HEAD:.env"], { cwd: join(top, "repo"), env }),
  ).trim();
  for (const words of [
    "log -p",
    "show v1",
    "show v1:.env",
    "show :.env",
    `show ${blob}`,
    "diff v1~ v1",
    "blame .env",
    "log -STOKEN=s",
  ]) {
    const { stdout, exitCode } = await ws.execute(`git ${words}`);
    expect([words, stdout.includes("TOKEN"), exitCode > 0]).toEqual([words, false, true]);
  }
});
