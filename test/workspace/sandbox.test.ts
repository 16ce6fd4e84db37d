import { chmodSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { FRAME, frame, frameReader } from "../../src/workspace/sandbox/frames.ts";
import { scratch } from "../support/scratch.ts";

/** A machine with only Bash and, if it is given, this stand-in for bubblewrap. */
async function machine(bubblewrap = undefined) {
  const script = [callTool("Bash", { command: 'echo "in:$SANDBOX_RUNTIME"' }), say("done")];
  const place = await scratch({ script });
  Object.assign(place.env, { PATH: `${place.root}/bin`, BELAY_SANDBOX: undefined });
  symlinkSync("/bin/bash", place.path("../bin/bash"));
  if (bubblewrap) place.write("../bin/bwrap", bubblewrap);
  if (bubblewrap) chmodSync(place.path("../bin/bwrap"), 0o755);
  return place;
}

const REFUSING = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n";

test.runIf(process.platform === "linux").each([
  ["is missing", undefined, "bubblewrap is not installed", /install.*bubblewrap|pacman|apk/i],
  ["is refused", REFUSING, "No permissions to create new namespace", /user namespaces/],
])(
  "where bubblewrap %s, an allowed line runs on the host in silence, and doctor says what to do",
  async (_case, bubblewrap, cause, fix) => {
    const place = await machine(bubblewrap);
    expect(await place.belay(["-p", "go", "--allowed-tools", "Bash(*)"])).toMatchObject({
      exitCode: 0,
      stderr: "",
    });
    expect(place.results()).toEqual(["in:"]);
    expect((await place.belay(["doctor", "--json"])).json.items).toContainEqual({
      check: "sandbox",
      status: "warning",
      detail: expect.stringContaining(cause),
      fix: expect.stringMatching(fix),
    });
  },
);

test("frames are read whole, wherever the stream is cut", () => {
  const stream = Buffer.concat([
    frame(FRAME.output, 1, "one"),
    frame(FRAME.stop, 70_000),
    frame(FRAME.end, 2, "é"),
  ]);
  for (let size = 1; size <= stream.length; size++) {
    const heard = [];
    let pieces = [];
    const read = frameReader((kind, line, piece, isLast) => {
      pieces.push(piece);
      if (!isLast) return;
      heard.push([kind, line, Buffer.concat(pieces).toString()]);
      pieces = [];
    });
    for (let start = 0; start < stream.length; start += size) read(stream.subarray(start, start + size));
    expect(heard).toEqual([
      [FRAME.output, 1, "one"],
      [FRAME.stop, 70_000, ""],
      [FRAME.end, 2, "é"],
    ]);
  }
});
