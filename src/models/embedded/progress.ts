import type { Watcher } from "../model.ts";

/** Reports progress once for each whole percent, however often it is called. */
export function percentReporter(
  message: string,
  { onEvent }: Watcher,
): (done: number, total: number) => void {
  let reported = -1;
  return (done, total) => {
    const percent = total ? Math.floor((100 * done) / total) : 0;
    if (percent > reported) onEvent({ type: "progress", message, done, total });
    reported = Math.max(reported, percent);
  };
}
