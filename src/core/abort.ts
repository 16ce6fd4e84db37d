/** The longest delay that a timer holds; Node fires a longer one at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export function startTimer(delayMs: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(delayMs, MAX_TIMER_MS));
}

/** Settles like `work`, or rejects with the signal's reason without waiting for it. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export async function sleep(delayMs: number, signal: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise<void>((resolve) => {
    timer = startTimer(delayMs, resolve);
  });
  await untilAborted(elapsed, signal).finally(() => clearTimeout(timer));
}

/** Runs `work` under a signal that also aborts, with `reason`, when time is up. Zero means no limit. */
export async function withTimeout<T>(
  limit: { timeoutMs: number; reason: () => Error; signal: AbortSignal },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (!limit.timeoutMs) return work(limit.signal);
  limit.signal.throwIfAborted();
  const controller = new AbortController();
  const follow = () => controller.abort(limit.signal.reason);
  limit.signal.addEventListener("abort", follow);
  const timer = startTimer(limit.timeoutMs, () => controller.abort(limit.reason()));
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    limit.signal.removeEventListener("abort", follow);
  }
}
