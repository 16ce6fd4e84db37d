import { expect, test, vi } from "vitest";
import { callTool } from "../../src/testing.ts";
import { old, withServers } from "../connectors/mcp-fixtures/servers.ts";
import { isRunning } from "../support/scratch.ts";

test("after SIGKILL, no command, background job or MCP server is left running, however stubborn", async () => {
  const stubborn = (name) =>
    `sh -c 'trap "" TERM HUP; echo $$ > ${name}.new; mv ${name}.new ${name}; while :; do sleep 1; done'`;
  const { command, args } = old();
  const server = { command: "sh", args: ["-c", `${stubborn("server")} & exec "$@"`, "sh", command, ...args] };
  // With job control, a job gets a process group of its own. Only Linux can find that again.
  const ownGroup = process.platform === "linux" ? "set -m;" : "";
  // More than a pipe holds, so the command goes on only once Belay has noted that it started, and is reading.
  const last = `seq 200000; ${stubborn("command")}`;
  const lines = [`${stubborn("job")} &`, `${ownGroup} ${stubborn("apart")} &`, last];
  const script = lines.map((line) => callTool("Bash", { command: line }));
  const place = await withServers({ server }, { script });
  const names = ["server", "job", "apart", "command"];

  const { child } = place.start(["-p", "go", "-y"]);
  await vi.waitUntil(() => names.every(place.exists), { timeout: 30_000 });
  const running = () => names.filter((name) => isRunning(Number(place.read(name))));
  expect(running()).toEqual(names);
  child.kill("SIGKILL");
  await vi.waitFor(() => expect(running()).toEqual([]), { timeout: 20_000 });
});
