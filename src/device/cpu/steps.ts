/** Work that can pause at each `yield`. */
export type Steps<T = void> = Generator<void, T>;

/** Primitives that one step of a simple pass takes: a millisecond or two. */
export const STEP_SIZE = 2 ** 15;
/** Half a frame. */
export const SLICE_MILLISECONDS = 8;

let sliceEnd = 0;
let nextSlice: Promise<void> | null = null;

export function finish<T>(steps: Steps<T>): T {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** Visits the ranges from 0 to `count`, pausing between them. */
export function* inRanges(count: number, visit: (first: number, end: number) => void, size: number = STEP_SIZE): Steps {
  for (let first = 0; first < count; first += size) {
    if (first > 0) yield;
    visit(first, Math.min(first + size, count));
  }
}

/** Runs the steps on this thread, and lets the page run between slices. All such work shares the slices. */
export async function finishAsync<T>(steps: Steps<T>, signal?: AbortSignal): Promise<T> {
  for (;;) {
    while (performance.now() > sliceEnd) await (nextSlice ??= openSlice());
    signal?.throwIfAborted();
    const { done, value } = steps.next();
    if (done) return value;
  }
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
