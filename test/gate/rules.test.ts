import { describe, expect, test } from "vitest";
import { judge, lines } from "./judge.ts";

describe("a deny rule", () => {
  test.each(lines`
    git   clean -fd
    "git" 'clean'
    /usr/bin/git clean
    ./tools/git clean
    GIT clean
    {git,clean}
    git --no-pager -c a.b=c --git-dir .git -C . clean
    A=1 env -u B C=2 sudo -Eu root nice -n 5 git clean
    command git clean
    exec git clean
    timeout -s KILL 5 git clean
    ls | xargs -0n 1 git clean
    find . -execdir git clean \;
    sh -c 'git clean'
    bash -o pipefail -ec -- "cd a; git clean"
    eval git clean
    env -S 'git clean'
    su ada -c 'git clean'
    flock lock -c 'git clean'
    watch -n 1 'git clean'
    trap 'git clean' EXIT
    uv run git clean
    bash <<EOF⏎git clean⏎EOF
    bash <<< 'git clean'
    echo git clean | sh
    ls⏎git clean
    ls | git clean
    echo "$(git clean)"
    echo ´git clean´
    echo $((1 + $(git clean)))
    x[$(git clean)]=1
    cat <<EOF⏎$(git clean)⏎EOF
    f() { git clean; }
    if true; then (git clean &); fi
    git clean 'unclosed
  `)("holds even under bypassPermissions: %s", (line) => {
    expect(judge(line, { mode: "bypassPermissions", deny: ["Bash(git clean)"] }).answer).toBe("deny");
  });

  test.each(["echo git clean", "git commit -m 'git clean'", "grep 'git clean' a", "git cleanup"])(
    "is not set off by text: %s",
    (line) => {
      expect(judge(line, { mode: "bypassPermissions", deny: ["Bash(git clean)"] }).answer).toBe("allow");
    },
  );
});

describe("an allow rule", () => {
  const allow = ["Bash(ls)", "Bash(echo:*)", "Bash(git status)", "Bash(npm run test)", "Bash(docker * ps)"];

  test.each(["ls", "ls -l | echo x", "git status -s", "npm run test:unit", "docker compose ps"])(
    "covers %s",
    (line) => {
      expect(judge(line, { mode: "default", allow }).answer).toBe("allow");
    },
  );

  test.each(lines`
    lsattr
    ls.sh
    ls/../x
    sudo ls
    PATH=. ls
    ls; touch a
    ls $(touch a)
    echo x > a.txt
    git status; ((x))
    git status 'unclosed
    docker run x; echo ps
  `)("does not cover %s", (line) => {
    expect(judge(line, { mode: "default", allow }).answer).toBe("ask");
  });

  test("covers a redirection only to a file that may be edited", () => {
    expect(judge("echo x > a.txt", { mode: "acceptEdits", allow }).answer).toBe("allow");
    expect(judge("echo x > $TARGET", { mode: "acceptEdits", allow }).answer).toBe("ask");
    expect(judge("echo x > ~root/a", { mode: "acceptEdits", allow }).answer).toBe("ask");
  });

  test("yields to an ask rule, and to plan mode", () => {
    expect(judge("touch a", { allow: ["Bash"], ask: ["Bash(touch)"] }).answer).toBe("ask");
    expect(judge("touch a", { allow: ["Bash"], mode: "plan" }).answer).toBe("deny");
  });
});

describe("consent that the agent types", () => {
  const open = { allow: ["Bash"] };

  test.each(lines`
    acme deploy --confirm-production
    acme deploy "--confirm-production"
    acme deploy --confirm-production=true
    acme deploy --confirm-{production,}
    sudo env A=1 acme --confirm-production
    sh -c 'acme deploy --confirm-production'
    sh -c 'acme "$1"' x --confirm-production
    FLAG=--confirm-production; acme deploy $FLAG
    export FLAG="--confirm-production"
    make deploy ARGS="-v --confirm-production"
    echo --confirm-production | xargs acme deploy
    acme deploy $(echo --confirm-production)
    ssh ci 'acme deploy --confirm-production'
    belay approvals approve abc --confirm-production
    acme deploy --confirm-production 'unclosed
  `)("asks for production in every mode that can ask: %s", (line) => {
    for (const mode of ["default", "acceptEdits", "auto", "bypassPermissions"])
      expect(judge(line, { ...open, mode }).answer).toBe("production");
    for (const mode of ["plan", "dontAsk"]) expect(judge(line, { ...open, mode }).answer).toBe("deny");
  });

  test.each(lines`
    belay approvals approve abc
    belay --json approvals --cwd . deny abc
    npx belay@latest trust
    ./node_modules/.bin/belay trust
    belay permissions tier autonomous
    belay skills capture deploy
    belay trust --check --revoke
    belay approvals deny abc --reason --help
    belay import $SOURCE
    belay -p go $FLAGS
    echo abc | xargs belay approvals approve
    belay run desk list --trust
    belay run desk purge -y
    desk purge --approve
  `)("is a question: %s", (line) => {
    expect(judge(line, open)).toMatchObject({ answer: "ask", reason: "only a person can give that consent" });
  });

  test.each(lines`
    echo "pass --confirm-production to deploy"
    grep -rn -- --confirm-production docs
    rg -e --approve src | head
    git log --grep=--confirm-production
    git commit -m "--confirm-production now asks"
    gh pr create --title "Explain --confirm-production" --body "Run belay trust"
    cat > notes.md <<EOF⏎acme deploy --confirm-production⏎EOF
    echo belay trust
    grep belay trust.ts
    mkdir belay trusted
    belay trust --check
    belay approvals list
    belay approvals approve --help
    belay skills install ./a --list
    npm install belay --save-dev
    belay permissions tier
    belay permissions check -y 'ls'
    apt-get install -y jq
    acme --confirm-production-docs
  `)("is not found in innocent text: %s", (line) => {
    expect(judge(line, open).answer).toBe("allow");
  });
});
