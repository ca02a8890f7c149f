import { SLICE_MILLISECONDS, type Steps } from "./steps.js";

let sliceEnd = 0;
let nextSlice: Promise<void> | null = null;

/** Runs the steps on this thread, and lets the page run between slices. All such work shares the slices. */
export async function finishAsync<T>(steps: Steps<T>, signal?: AbortSignal): Promise<T> {
  for (;;) {
    while (performance.now() > sliceEnd) await (nextSlice ??= openSlice());
    signal?.throwIfAborted();
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** Lets the page run first if this slice is over. */
export function runInSliceAsync<T>(work: () => T, signal?: AbortSignal): Promise<T> {
  return finishAsync({ next: () => ({ done: true, value: work() }) } as Steps<T>, signal);
}

/** By a message, since a hidden page gets one timer a second. */
function openSlice(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  return new Promise((resolve) => {
    port1.onmessage = (): void => {
      port1.close();
      nextSlice = null;
      sliceEnd = performance.now() + SLICE_MILLISECONDS;
      resolve();
    };
  });
}
