import type { WriteStream } from "node:tty";
import type { Env } from "../../../core/host.ts";
import { brief } from "./style.ts";
import { mixTints, type Rgb } from "./tints.ts";

export type InterfaceState = "ready" | "working" | "waiting";

const TITLES: Record<InterfaceState, string> = {
  ready: "Belay",
  working: "● Belay is working",
  waiting: "? Belay needs you",
};

/** After this long without a key, the person has probably turned to something else. */
const AWAY_MS = 15_000;

const osc = (body: string) => `\x1b]${body}\x1b\\`;

/** Saves the title, and asks to hear of the window's focus; and the reverse. */
const BEGIN = "\x1b[22;0t\x1b[?1004h";
const END = `\x1b[?1004l${osc("2;")}\x1b[23;0t`;

/** The code for a desktop notification. Terminals differ in it, and some give another's code another meaning. */
function notification(text: string, { TERM = "", TERM_PROGRAM = "" }: Env): string {
  if (/^(iTerm\.app|WezTerm|ghostty)$/.test(TERM_PROGRAM) || TERM === "xterm-ghostty")
    return osc(`9;${text}`);
  if (TERM === "xterm-kitty") return osc(`99;;${text}`);
  const takes777 = /^(foot|rxvt)/.test(TERM) || TERM_PROGRAM === "WarpTerminal";
  return takes777 ? osc(`777;notify;Belay;${text.replaceAll(";", ",")}`) : "";
}

/** The window around the text: its title, its bell, its focus and its background. */
export class TerminalWindow {
  /** The name of the folder that the work is in. */
  folder = "";
  /** Undefined until the terminal says. */
  isFocused: boolean | undefined;
  #lastKeyAt = Date.now();
  #title = "";
  #hasTurnEnded = false;
  /** False while another program has the terminal, such as the person's editor. */
  #isOurs = false;

  constructor(
    readonly output: WriteStream,
    readonly env: Env,
  ) {}

  begin(): void {
    this.#title = "";
    this.isFocused = undefined;
    this.#isOurs = true;
    this.#send(BEGIN);
  }

  end(): void {
    this.#isOurs = false;
    this.#send(END);
  }

  /** The answer comes as input, and would go to the shell if Belay were about to exit. */
  askForBackground(): void {
    if (this.#isOurs && !this.env.NO_COLOR) this.#send(osc("11;?"));
  }

  noteBackground(colour: Rgb): void {
    mixTints(colour, this.env);
  }

  noteKey(): void {
    this.#lastKeyAt = Date.now();
  }

  /** It rings once nothing else is queued. */
  noteEndOfTurn(): void {
    this.#hasTurnEnded = true;
  }

  show(state: InterfaceState): void {
    const title = this.#naming(TITLES[state]);
    if (title !== this.#title) this.#send(osc(`2;${title}`));
    this.#title = title;
    if (state !== "ready" || !this.#hasTurnEnded) return;
    this.#hasTurnEnded = false;
    if (this.#isAway) this.ring("Belay has finished");
  }

  /** A notification may be shown on a locked screen, so `text` holds nothing of the conversation. */
  ring(text = "Belay needs you"): void {
    if (this.env.BELAY_NOTIFY === "off") return;
    this.output.write(`\x07${this.#isAway ? notification(this.#naming(text), this.env) : ""}`);
  }

  get #isAway(): boolean {
    return this.isFocused === false || Date.now() - this.#lastKeyAt >= AWAY_MS;
  }

  #naming(text: string): string {
    return this.folder ? `${text} · ${brief(this.folder, 40)}` : text;
  }

  /** Linux's own console would print some of these codes. */
  #send(codes: string): void {
    if (this.env.TERM !== "linux") this.output.write(codes);
  }
}
