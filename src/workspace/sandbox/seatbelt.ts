import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { stopGroup } from "../../core/process/groups.ts";
import { startProcess } from "../../core/process/run.ts";
import { shellLine } from "../../core/text.ts";
import type { EnclosureOptions } from "./bubblewrap.ts";
import type { Enclosure, RunnerLimits } from "./confinement.ts";
import { OWN_ENV, runnerCommand } from "./runner.ts";
import { pathsWith } from "./view.ts";

const DEVICES = ["stdout", "stderr", "null", "tty", "dtracehelper", "autofs_nowait"].map(
  (name) => `/dev/${name}`,
);

/** The line that starts a runner under a profile made for these limits. */
function runnerLine({ view, allowsSockets }: RunnerLimits, proxyPort: number, temp: string): string {
  const concealed = pathsWith(view, "hidden", "emptied");
  const back = process.cwd();
  // The library guards a list of its own below the current directory, which no yes could open. The view does that job.
  process.chdir("/var/empty");
  try {
    return wrapCommandWithSandboxMacOS({
      command: `exec ${shellLine(runnerCommand())}`,
      binShell: "/bin/sh",
      needsNetworkRestriction: true,
      httpProxyPort: proxyPort,
      allowLocalBinding: true,
      allowPty: true,
      allowUnixSockets: [temp, ...(allowsSockets ? pathsWith(view, "writable") : [])],
      readConfig: { denyOnly: concealed, allowWithinDeny: pathsWith(view, "shown") },
      writeConfig: {
        allowOnly: [...DEVICES, ...pathsWith(view, "writable")],
        denyWithinAllow: [...pathsWith(view, "readOnly"), ...concealed],
      },
    });
  } finally {
    process.chdir(back);
  }
}

/** macOS's enclosure. Its runners are on the host's own loopback, so no port needs passing on. */
export async function openSeatbelt({ temp, proxy }: EnclosureOptions): Promise<Enclosure> {
  const door = createServer({ allowHalfOpen: true }, (socket) => proxy.emit("connection", socket));
  await once(door.listen(0, "127.0.0.1").unref(), "listening");
  const proxyPort = (door.address() as AddressInfo).port;
  const runners = new Map<number, Socket>();
  return {
    proxyPort,
    copies: [],
    isAlive: true,
    async startRunner(limits) {
      const argv = ["/bin/sh", "-c", `exec ${runnerLine(limits, proxyPort, temp.path)}`];
      const child = await startProcess(argv, { cwd: "/", env: OWN_ENV, stdio: "pipe" });
      const [input, output, errors] = child.stdio as unknown as [Socket, Socket, Socket];
      runners.set(child.pid, input);
      child.once("exit", () => runners.delete(child.pid)).unref();
      return { input, output, complaint: text(errors.unref()).catch(() => "") };
    },
    async close() {
      door.close();
      // A runner stops its jobs when its input ends.
      for (const input of runners.values()) input.end();
      await Promise.all([...runners.keys()].map(stopGroup));
    },
  };
}
