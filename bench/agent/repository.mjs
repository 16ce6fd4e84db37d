// A repository as a team has it: a committed monorepo, with instructions, skills, hooks, rules and an MCP server.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SOURCE_FILES = 20_000;
const FILES_IN_A_FOLDER = 10;
const PACKAGES = 20;
const SKILLS = 20;
const INSTALLED_PACKAGES = 300;

/** The shell lines of the project's hooks. The two scripts do little, so that their own time hides nothing. */
export const HOOKS = {
  start: "git log --oneline -5",
  beforeShell: ".belay/hooks/guard.sh",
  afterEdit: ".belay/hooks/check.sh",
};

/** The nth source file, of about 2 kB. */
export function sourceFile(n) {
  const folder = Math.floor(n / FILES_IN_A_FOLDER);
  const area = Math.floor(folder / PACKAGES) % 10;
  const lastLine = `// End of part ${n}`;
  const part = (index) =>
    `/** Gives the total of order ${n}, at step ${index}. */\n` +
    `export function total${n}At${index}(order: Order, options: Options = {}): number {\n` +
    "  const lines = order.lines.filter((line) => line.quantity > 0);\n" +
    `  return lines.reduce((sum, line) => sum + line.price, options.base ?? ${index});\n}\n`;
  const parts = Array.from({ length: 7 }, (_, index) => part(index));
  return {
    path: `packages/package-${folder % PACKAGES}/src/area-${area}/module-${folder}/part-${n}.ts`,
    text: ['import type { Options, Order } from "../../types";\n', ...parts, `${lastLine}\n`].join("\n"),
    lastLine,
  };
}

function advice(title, count) {
  const line = (_, n) =>
    `- Convention ${n + 1}: keep each change small, and run the package's tests before you finish.`;
  return `# ${title}\n\n${Array.from({ length: count }, line).join("\n")}\n`;
}

const hook = (command, matcher) => [{ matcher, hooks: [{ type: "command", command }] }];

function* projectFiles() {
  yield ["AGENTS.md", advice("Working in the shop", 50)];
  yield ["CLAUDE.md", "@AGENTS.md\n"];
  yield ["README.md", advice("The shop", 20)];
  yield [".gitignore", "node_modules/\ndist/\ncoverage/\n*.log\n.env\n.DS_Store\n"];
  yield [".env", "PORT=3000\nSESSION_SECRET=9f2c41d7b86e4a03a5c1e7d2\n"];
  yield ["package.json", { name: "shop", workspaces: ["packages/*"], scripts: { test: "vitest run" } }];
  const tracker = { command: "node", args: [join(import.meta.dirname, "mcp-server.mjs")] };
  yield [".mcp.json", { mcpServers: { tracker } }];
  yield [
    ".belay/settings.json",
    {
      permissions: {
        allow: ["Bash(npm run *)", "mcp__tracker"],
        deny: ["Read(**/*.key)", "Bash(npm publish *)"],
      },
      hooks: {
        SessionStart: hook(HOOKS.start),
        PreToolUse: hook(HOOKS.beforeShell, "^Bash$"),
        PostToolUse: hook(HOOKS.afterEdit, "Edit|Write"),
      },
    },
  ];
  const refusing = (pattern, reason) =>
    `#!/bin/sh\nread -r call\ncase $call in ${pattern}) echo '${reason}' >&2; exit 2;; esac\n`;
  yield [HOOKS.beforeShell, refusing("*--no-verify*", "Let the checks run.")];
  yield [HOOKS.afterEdit, refusing("*/generated/*", "Change the schema instead.")];
  for (let n = 0; n < SKILLS; n++) {
    const description = `Carry out the team's procedure ${n}. Use when a change touches package-${n}.`;
    const frontmatter = `---\nname: procedure-${n}\ndescription: ${description}\n---\n\n`;
    yield [`.claude/skills/procedure-${n}/SKILL.md`, frontmatter + advice(`Procedure ${n}`, 30)];
  }
  for (let n = 0; n < PACKAGES; n++) {
    yield [`packages/package-${n}/AGENTS.md`, advice(`Package ${n}`, 8)];
    yield [`packages/package-${n}/package.json`, { name: `@shop/package-${n}` }];
  }
  for (let n = 0; n < INSTALLED_PACKAGES; n++) {
    yield [`node_modules/library-${n}/package.json`, { name: `library-${n}` }];
    yield [`node_modules/library-${n}/lib/index.js`, "export {};\n"];
  }
  for (let n = 0; n < SOURCE_FILES; n++) {
    const { path, text } = sourceFile(n);
    yield [path, text];
  }
}

/** Makes the repository in `folder`, packed as a clone is, unless an earlier run left it there. */
export function makeRepository(folder) {
  if (existsSync(join(folder, ".git/packed-refs"))) return folder;
  for (const [path, content] of projectFiles()) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
    writeFileSync(join(folder, path), text, { mode: path.endsWith(".sh") ? 0o755 : 0o644 });
  }
  const settings = [
    "user.name=Bench",
    "user.email=bench@example.com",
    "gc.auto=0",
    "core.bigFileThreshold=1",
  ];
  const git = (...args) =>
    execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH },
    });
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "Open the shop");
  git("gc", "-q");
  return folder;
}
