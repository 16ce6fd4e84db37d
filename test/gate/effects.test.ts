import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { judge, lines } from "./judge.ts";
import { DESTROYS, READS, UNKNOWN, WRITES } from "./lines.ts";

describe("what a line does", () => {
  test.each(READS)("read, and allowed in plan mode: %s", (line) => {
    expect(judge(line, { mode: "plan" })).toMatchObject({ effect: "read", answer: "allow" });
  });

  describe.each([
    ["write", WRITES],
    ["destructive", DESTROYS],
    ["unknown", UNKNOWN],
  ])("%s, and denied in plan mode", (effect, table) => {
    test.each(table)("%s", (line) => {
      expect(judge(line, { mode: "plan" })).toMatchObject({ effect, answer: "deny" });
    });
  });

  test.each([
    ["nested too deeply", `${"echo $(".repeat(5000)}ls${")".repeat(5000)}`],
    ["wrapped too deeply", `${"nice ".repeat(40)}ls`],
    ["too many commands", "ls; ".repeat(5000)],
    ["too long for a shell", `echo ${"x".repeat(200_000)}`],
  ])("a line that is %s goes to a person", (_, line) => {
    expect(judge(line, { allow: ["Bash"] })).toMatchObject({ effect: "unknown", answer: "ask" });
  });
});

describe("build and test commands", () => {
  test.each(lines`
    npm test -- --run src/a.test.ts
    cd web && CI=1 pnpm run lint:fix 2>&1 | tail -5
    npx tsc --noEmit
    python3 -m pytest -q tests/
    cargo test; go vet ./...; make -j4 test
    git add belay.yaml && git commit -m "Read .env later"
    git commit -m "$(cat <<'EOF'⏎Never git push --force, or pass --confirm-production⏎EOF⏎)"
  `)("run unasked: %s", (line) => {
    expect(judge(line, { mode: "acceptEdits" }).answer).toBe("allow");
  });

  test.each(lines`
    cd .. && npm test
    while true; do npm test; cd sub; done
    git -C ../other commit -m x
    pytest /elsewhere/x.py
    npx prettier --write belay.yaml
    go build -o .git/hooks/pre-commit
    npm run build:deploy
    git add .env
  `)("ask once they reach further: %s", (line) => {
    expect(judge(line, { mode: "acceptEdits" }).answer).toBe("ask");
  });
});

describe("guarded paths", () => {
  test.each(lines`
    cat .env
    cat < .env
    cat .{env,x}
    cd ~ && cat .ssh/id_rsa
    grep -f.env a
    grep -e x .env
  grep '' .env
  grep -- -x .env
  grep -e -e .env
  sed '' .env
  sed -i '' s/a/b/ belay.yaml
    f=.env; cat $f
    git show HEAD:.env
    cat ~/.config/belay/settings.json
    echo x > ../outside
    echo x >> .git/config
    cp x/belay.yaml .
    ln .vscode/tasks.json a
    git checkout HEAD~1 -- belay.yaml
    curl -o ~/bin/x https://example.com
    perl -pi -e s/a/b/ belay.yaml
  `)("need a person, even where Bash is allowed: %s", (line) => {
    expect(judge(line, { allow: ["Bash"] }).answer).toBe("ask");
  });

  test("a command that is not understood and names a protected file is not for the classifier", () => {
    expect(judge("python3 edit.py belay.yaml").answer).toBe("ask");
    expect(judge("python3 edit.py notes.yaml").answer).toBe("classify");
    expect(judge("bash .claude/skills/pdf/run.sh").answer).toBe("classify");
  });

  test("links are followed, also before a `..`", async () => {
    const place = await scratch({ files: { ".env": "", "private/deep/a": "", "private/key": "" } });
    symlinkSync(".env", place.path("notes"));
    symlinkSync("private/deep", place.path("deep"));
    symlinkSync(place.home, place.path("away"));
    const answer = (line) => judge(line, { place, allow: ["Bash"], deny: ["Read(private/key)"] }).answer;
    expect(answer("cat notes")).toBe("ask");
    expect(answer("cat deep/../key")).toBe("deny");
    expect(answer("cd deep && cat ../key")).toBe("deny");
    expect(answer("cd -P deep/.. && cat key")).toBe("deny");
    expect(answer("touch away/../a")).toBe("ask");
    expect(answer("rm -rf away/")).toBe("ask");
    expect(answer("cat deep/a")).toBe("allow");
  });

  test("a glob is judged by the files that it matches", async () => {
    const place = await scratch({
      files: { ".env": "", "private/key": "", "-oa.txt": "", "a.md": "", "b.md": "" },
    });
    const judged = (line) => judge(line, { place, deny: ["Read(private/**)"] });
    expect(["cat .e?v", "cat .[a-z]*", "cat < .en*"].map((line) => judged(line).answer)).toEqual([
      "ask",
      "ask",
      "ask",
    ]);
    expect(judged("cat p*/*").answer).toBe("deny");
    expect(judged("sort *.txt").effect).toBe("write");
    expect(judged("uniq *.md").effect).toBe("write");
    expect(judged("sort *.md")).toMatchObject({ effect: "read", answer: "allow" });
    expect(judged("grep private a.md").answer).toBe("allow");
    expect(judged("ls private").answer).toBe("deny");
  });
});
