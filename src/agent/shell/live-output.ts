import type { ToolContext } from "../agent.ts";
import { redactorOf } from "../secrets/learn.ts";

/** Only the last few lines are ever on the screen. */
const MAX_BYTES = 8192;

const LINE_ENDS = [..."\n\r"].map((character) => character.charCodeAt(0));

/** Reports a command's output as it arrives. Only whole lines go, since a part of a secret would not be recognised. */
export function liveOutput({ caller: { agent, call } }: ToolContext): (chunk: Buffer) => void {
  const redactLines = redactorOf(agent).forStream();
  let pending = Buffer.alloc(0);
  return (chunk) => {
    const bytes = Buffer.concat([pending, chunk]);
    const end = Math.max(...LINE_ENDS.map((byte) => bytes.lastIndexOf(byte))) + 1;
    // Of a longer line only the end is shown, and a cut at its start falls in the part that is not.
    pending = bytes.subarray(Math.max(end, bytes.length - 2 * MAX_BYTES));
    if (end === 0) return;
    const text = redactLines(bytes.toString("utf8", Math.max(0, end - 2 * MAX_BYTES), end));
    agent.emit({ type: "output", call, text: text.slice(-MAX_BYTES) });
  };
}
