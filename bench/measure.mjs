import { availableParallelism, loadavg } from "node:os";

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Runs each contender in turn, `rounds` times after a discarded first round, and gives the median of each figure. */
export async function compare(contenders, rounds) {
  const samples = new Map(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      const figures = await measure();
      if (round > 0) samples.get(name).push(figures);
    }
  }
  const summary = (list) =>
    Object.fromEntries(
      Object.keys(list[0]).map((key) => [key, Number(median(list.map((each) => each[key])).toFixed(1))]),
    );
  return Object.fromEntries([...samples].map(([name, list]) => [name, summary(list)]));
}

export const machine = () =>
  `Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`;
