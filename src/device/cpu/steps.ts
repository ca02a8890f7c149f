/** Work that can pause at each `yield`. */
export type Steps<T = void> = Generator<void, T>;

/** Primitives that one step of a simple pass takes: a millisecond or two. */
export const STEP_SIZE = 2 ** 15;
/** Half a frame. */
export const SLICE_MILLISECONDS = 8;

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
