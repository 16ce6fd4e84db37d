// Runs one line four times over a folder, and prints each time, the peak of memory and the output. Usage: FOLDER LINE

import { DiskResource, Workspace } from "belay";

const [root, line] = process.argv.slice(2);
const times = [];
let stdout;
for (let round = 0; round < 4; round++) {
  const workspace = new Workspace({ "/data": new DiskResource({ root }) });
  const start = performance.now();
  ({ stdout } = await workspace.execute(line));
  times.push(performance.now() - start);
}
console.log(JSON.stringify({ times, peakKiB: process.resourceUsage().maxRSS, stdout }));
