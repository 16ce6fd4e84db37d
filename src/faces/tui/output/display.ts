import type { WriteStream } from "node:tty";
import type { Env } from "../../../core/host.ts";
import { Screen } from "./screen.ts";
import { type TranscriptLine, wrap } from "./style.ts";
import { type LiveRegion, renderScene, SPINNER_MS } from "./view.ts";
import { TerminalWindow } from "./window.ts";

/** The shortest time between frames while text streams. A key is answered at once. */
const FRAME_MS = 33;

/** Decides when to draw, and keeps what has been printed until then. */
export class Display {
  readonly screen: Screen;
  readonly window: TerminalWindow;
  /** How many lines have been printed. */
  printed = 0;
  /** Gives up the lines that are being held back in the live region, which belong before whatever is printed next. */
  takeHeld: () => TranscriptLine[] = () => [];
  #finished: string[] = [];
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #isShowing = false;
  /** The wait before the next frame. It is longer after a slow one, so that keys and the stream get their turn. */
  #frameMs = FRAME_MS;

  /** `scene` may print, as when text has settled since the last frame. */
  constructor(
    output: WriteStream,
    env: Env,
    readonly scene: () => LiveRegion,
  ) {
    this.screen = new Screen(output);
    this.window = new TerminalWindow(output, env);
  }

  get columns(): number {
    return this.screen.columns;
  }

  show(): void {
    this.#isShowing = true;
    this.screen.output.on("resize", this.#draw);
    this.window.begin();
    this.#draw();
  }

  /** Leaves the transcript on the terminal, and nothing else. */
  hide(): void {
    this.#isShowing = false;
    this.screen.output.off("resize", this.#draw);
    this.screen.release(this.#finished.splice(0));
    this.window.end();
  }

  clear(): void {
    this.#draw();
    this.screen.clear();
    this.update(0);
  }

  print(lines: TranscriptLine[]): void {
    if (lines.length) this.printHeld();
    this.printed += lines.length;
    for (const line of lines) for (const row of wrap(line, this.columns)) this.#finished.push(row);
    this.update();
  }

  printHeld(): void {
    this.print(this.takeHeld());
  }

  /** Prints text and leaves its wrapping to the terminal, so that a long address can be copied or clicked whole. */
  printUnwrapped(text: string): void {
    this.printHeld();
    for (const row of text.split("\n")) this.#finished.push(row);
    this.update();
  }

  update(withinMs = this.#frameMs): void {
    if (Date.now() + withinMs >= this.#dueAt) return;
    clearTimeout(this.#timer);
    this.#dueAt = Date.now() + withinMs;
    // After a busy spell timers run before signals are read, and a frame for the window's former size would tear.
    this.#timer = setTimeout(() => setImmediate(this.#draw), withinMs);
  }

  readonly #draw = () => {
    const startedAt = Date.now();
    const scene = this.#isShowing ? this.scene() : undefined;
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
    if (!scene) return;
    const { columns, rows } = this.screen;
    this.screen.draw(this.#finished.splice(0), renderScene(scene, { columns, rows }));
    if (scene.dialog) this.window.show(scene.dialog.isUnbidden ? "waiting" : "ready");
    else this.window.show(scene.work ? "working" : "ready");
    this.#frameMs = Math.max(FRAME_MS, Date.now() - startedAt);
    if (!scene.dialog && (scene.work || scene.activity("").length))
      this.update(Math.max(SPINNER_MS, this.#frameMs));
  };
}
