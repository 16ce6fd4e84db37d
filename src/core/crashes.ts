import { untilAborted } from "./abort.ts";
import { CLIError, messageOf } from "./errors.ts";

/** The failures that no `await` sees: a stray rejection, a throw in a callback, a promise that never settles. */
export interface Crashes {
  /** Settles like `work`, or rejects at a crash. From its first use, Node no longer reports crashes itself. */
  guard<T>(work: Promise<T>): Promise<T>;
  /** Hands later crashes to `report`, for a server that must outlive them. */
  divert(report: (error: CLIError) => void): void;
}

/** `stop` is told of a crash too, so that whatever is still running can end. */
export function processCrashes(stop: (error: CLIError) => void): Crashes {
  const crashed = new AbortController();
  let watching = false;
  let report = (error: CLIError) => {
    crashed.abort(error);
    stop(error);
  };
  function watch() {
    watching = true;
    const fail = (message: string, cause?: unknown) => report(new CLIError("FAILED", message, { cause }));
    const onStray = (thrown: unknown) => fail(`Uncaught error: ${messageOf(thrown)}`, thrown);
    process.on("uncaughtException", onStray).on("unhandledRejection", onStray);
    process.once("beforeExit", () => fail("The command is waiting for a promise that can never settle."));
  }
  return {
    guard(work) {
      if (!watching) watch();
      // Node reports a stray rejection only when the current turn ends, which may be after the result.
      const turnEnded = () => new Promise((resolve) => setImmediate(resolve));
      return untilAborted(work.finally(turnEnded), crashed.signal);
    },
    divert(listener) {
      report = listener;
    },
  };
}
