// Makes the README's picture: the built executable takes a scripted turn on a pseudo-terminal. Usage: npm run picture

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { startScriptedModel } from "../dist/lib/testing.js";
import { THEMES, toSvg } from "./picture/svg.mjs";
import { FILES, PROMPT, repliesIn } from "./picture/turn.mjs";

const ROOT = join(import.meta.dirname, "..");
const SIZE = { cols: 92, rows: 50 };
const THEME = THEMES.dark;
const PATIENCE_MS = 60_000;

function makeProject(project, env) {
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), content);
  }
  execFileSync("git", ["init", "--quiet", "--initial-branch", "main"], { cwd: project, env });
}

function screenOf({ buffer: { active } }) {
  const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true));
  return rows.join("\n").trimEnd();
}

async function untilShown(pattern, emulator) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!pattern.test(screenOf(emulator))) {
    if (Date.now() > deadline) throw new Error(`The screen does not show ${pattern}:\n${screenOf(emulator)}`);
    await pause(50);
  }
}

async function photograph(project, env) {
  const emulator = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  const args = [join(ROOT, "dist/main.cjs"), "--trust"];
  const pty = spawn(process.execPath, args, { ...SIZE, name: "xterm-256color", cwd: project, env });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  pty.onData((data) => emulator.write(data));
  emulator.parser.registerOscHandler(11, () => {
    pty.write(`\x1b]11;rgb:${THEME.background.match(/\w\w/g).join("/")}\x07`);
    return true;
  });
  try {
    await untilShown(/% context/, emulator);
    pty.write(`${PROMPT}\r`);
    await untilShown(/12 passed.*Fixed:(?!.*interrupts).*% context/s, emulator);
    return toSvg(emulator, THEME, screenOf(emulator).split("\n").length);
  } finally {
    pty.kill();
    await exited;
  }
}

const home = realpathSync(mkdtempSync(join(tmpdir(), "belay-picture-")));
const project = join(home, "shop");
const model = await startScriptedModel(repliesIn(project));
const env = {
  ...model.env,
  PATH: process.env.PATH,
  HOME: home,
  npm_config_update_notifier: "false",
  COLORTERM: "truecolor",
  BELAY_KEYCHAIN: "off",
};
try {
  makeProject(project, env);
  writeFileSync(join(ROOT, "docs/interface.svg"), await photograph(project, env));
} finally {
  await model.close();
  rmSync(home, { recursive: true, force: true });
}
