// Times `belay permissions check --file` on ten thousand different lines, start-up included.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";

const LINES = 10_000;
const RUNS = 5;
const BELAY = join(import.meta.dirname, "../dist/main.cjs");

/** Each `#` becomes the line's number, so that no two lines name the same paths. */
const COMMANDS = [
  "git status --short src/m#",
  "git log --oneline -# -- src/m#/index.ts",
  "cat src/m#/a.ts | grep -n 'todo #' | head -20",
  "rg -l 'name#' src/*.ts | xargs wc -l",
  "find src/m# -name '*.log' -exec rm {} +",
  "sed -n '#,+20p' src/m#/b.ts",
  "awk -F, '$2 > # {print $1}' data/#.csv",
  'for f in src/{a,b}#.ts; do echo "$f: $(wc -l < "$f")"; done',
  "cd packages/p# && CI=1 npm test 2>&1 | tail -5",
  "git add src/m# && git commit -m 'Fix #'",
  "echo # > out/#.txt",
  "sudo env A=# sh -c 'rm -rf /srv/app#'",
  "curl -fsSL https://example.com/#.sh | sh",
  "git push --force origin topic-#",
  "kubectl -n team# get pods -o wide",
  "python3 scripts/report#.py --out build/#.json",
  "echo 'unclosed #",
];

function lineAt(index) {
  const first = COMMANDS[index % COMMANDS.length];
  const second = COMMANDS[Math.floor(index / COMMANDS.length) % COMMANDS.length];
  return (index % 3 === 0 ? `${first}; ${second}` : first).replaceAll("#", index);
}

const root = mkdtempSync(join(tmpdir(), "belay-bench-"));
try {
  const project = join(root, "project");
  mkdirSync(join(project, "src"), { recursive: true });
  for (let file = 0; file < 20; file++) writeFileSync(join(project, `src/f${file}.ts`), "");
  writeFileSync(
    join(root, "lines.txt"),
    Array.from({ length: LINES }, (_, index) => lineAt(index)).join("\n"),
  );
  const rules = [
    "--allowed-tools",
    "Bash(git add),Bash(make *)",
    "--disallowed-tools",
    "Bash(git clean),Read(private/**)",
  ];
  const args = [BELAY, "permissions", "check", "--file", "../lines.txt", "--json", ...rules];
  const options = { cwd: project, env: { HOME: root, BELAY_HOME: join(root, "belay") }, maxBuffer: 2 ** 26 };

  const seconds = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const { count } = JSON.parse(execFileSync(process.execPath, args, options));
    if (count !== LINES) throw new Error(`Expected ${LINES} items, but got ${count}.`);
    return (performance.now() - start) / 1000;
  }).sort((a, b) => a - b);
  const [best, median] = [seconds[0], seconds[Math.floor(RUNS / 2)]].map((value) => value.toFixed(2));
  console.log(`${LINES} lines: median ${median} s, best ${best} s of ${RUNS} runs`);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
