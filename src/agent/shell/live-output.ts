import type { ToolContext } from "../agent.ts";

/** Only the last few lines are ever on the screen. */
const MAX_BYTES = 8192;

const LINE_ENDS = [..."\n\r"].map((character) => character.charCodeAt(0));

/** Reports a command's output as it arrives. Only whole lines go, since a part of a secret would not be recognised. */
export function liveOutput({ caller: { agent, call }, secrets }: ToolContext): (chunk: Buffer) => void {
  let pending = Buffer.alloc(0);
  return (chunk) => {
    const bytes = Buffer.concat([pending, chunk]);
    const end = Math.max(...LINE_ENDS.map((byte) => bytes.lastIndexOf(byte))) + 1;
    pending = bytes.subarray(end, end + MAX_BYTES);
    const text = secrets.redactText(bytes.toString("utf8", 0, end)).slice(-MAX_BYTES);
    if (text) agent.emit({ type: "output", call, text });
  };
}
