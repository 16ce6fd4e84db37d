import { Worker } from "node:worker_threads";
import { OUT_OF_MEMORY } from "../protocol.ts";

/** The main thread may never yield, and an interpreter does not count all the memory that it makes others use. */
const WATCHDOG = `
  const { parent, maxBytes } = require("node:worker_threads").workerData;
  setInterval(() => {
    if (process.ppid !== parent) process.kill(process.pid, "SIGKILL");
    if (process.memoryUsage.rss() > maxBytes) process.kill(process.pid, "${OUT_OF_MEMORY}");
  }, 50);`;

/** Ends this process if it holds more than `maxBytes`, or outlives the process `parent`. */
export function watchOwnProcess(parent: number, maxBytes: number): void {
  // Sharing this thread's streams would open them, which makes their pipes non-blocking.
  new Worker(WATCHDOG, { eval: true, workerData: { parent, maxBytes }, stdout: true, stderr: true });
}
