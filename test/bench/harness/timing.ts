export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export const wallClock = () => performance.now();

/** The processor time that the whole process has spent, in ms. */
export function processorClock() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The ms that one call takes. */
export async function elapsed(work, clock = wallClock) {
  const start = clock();
  await work();
  return clock() - start;
}

/**
 * The least time of each contender, in ms. They take turns, so that a busy spell costs them alike.
 * @param contenders Functions that each run once and return their ms; a null one gives `undefined`.
 */
export async function bestOf(rounds, ...contenders) {
  const best = contenders.map(() => undefined);
  for (let round = 0; round < rounds; round++) {
    for (const [i, run] of contenders.entries()) if (run) best[i] = Math.min(best[i] ?? Infinity, await run());
  }
  return best;
}

/** Millions of rays a second. */
export function rate(count, ms) {
  return ms === undefined ? undefined : count / ms / 1000;
}
