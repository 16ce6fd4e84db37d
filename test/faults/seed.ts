/** Set BELAY_TEST_SEED to try other faults than the usual ones, and BELAY_TEST_FUZZ to multiply their number. */
export const SEED = Number(process.env.BELAY_TEST_SEED ?? 20_261);

export const times = (count) => Math.ceil(count * Number(process.env.BELAY_TEST_FUZZ ?? 1));

/** Options for fast-check. */
export const runs = (count) => ({ seed: SEED, numRuns: times(count) });
