import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** A process's state and the time at which it started. */
function describe(pid: number): (string | undefined)[] {
  if (process.platform !== "linux") {
    const env = { PATH: "/bin:/usr/bin", TZ: "UTC" };
    const { stdout } = spawnSync("ps", ["-o", "stat=,lstart=", "-p", `${pid}`], { env, encoding: "utf8" });
    const [state, ...started] = stdout.trim().split(/\s+/);
    return [state, started.join("-")];
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // These follow the program's name, which may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return [fields[0], fields[19]];
  } catch {
    return [];
  }
}

/** Tells a live process from any that is given its id later. Undefined once it has ended, even if it is still listed. */
export function processMark(pid: number): string | undefined {
  const [state, started] = describe(pid);
  return state && !state.startsWith("Z") ? `${pid}@${started}` : undefined;
}

export const isMarkAlive = (mark: string): boolean => processMark(Number.parseInt(mark, 10)) === mark;
