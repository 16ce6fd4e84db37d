const pending: Promise<unknown>[] = [];

/** An interrupted handler is not waited for. This holds the exit for `work`, which must keep itself short. */
export function finishBeforeExit(work: Promise<unknown>): void {
  pending.push(work.catch(() => {}));
}

export async function lastWorkDone(): Promise<void> {
  await Promise.all(pending.splice(0));
}
