import { expect, it, onTestFinished, vi } from "vitest";
import { RayCopier } from "../../src/accel/rayCopier.js";
import { MIN_ORDERED_BYTES } from "../../src/device/common/arraySource.js";
import { ArrayMaker } from "../../src/device/cpu/workers/arrayMaker.js";
import { coreCount } from "../../src/device/cpu/workers/threads.js";
import { setWorkerUrl } from "../../src/device/index.js";

const FLOATS = MIN_ORDERED_BYTES / 4;

function createMaker() {
  const maker = new ArrayMaker();
  onTestFinished(() => maker.release());
  return maker;
}

it.skipIf(coreCount() < 2)(
  "makes arrays once its worker has started, and answers orders when it is released",
  async () => {
    const maker = createMaker();
    expect(await maker.allocateAsync(MIN_ORDERED_BYTES)).toBeNull();
    const made = await vi.waitUntil(() => maker.allocateAsync(MIN_ORDERED_BYTES + 32), 20_000);
    expect(Buffer.from(made).equals(Buffer.alloc(MIN_ORDERED_BYTES + 32))).toBe(true);
    expect(await maker.allocateAsync(32)).toBeNull();
    const late = maker.allocateAsync(MIN_ORDERED_BYTES);
    maker.release();
    expect(await late).toBeNull();
  },
);

it("leaves arrays to the caller if its worker is refused", async () => {
  setWorkerUrl("no such script");
  onTestFinished(() => setWorkerUrl(null));
  const maker = createMaker();
  await maker.allocateAsync(MIN_ORDERED_BYTES);
  await vi.waitUntil(() => maker.state === "refused", 20_000);
  expect(await maker.allocateAsync(MIN_ORDERED_BYTES)).toBeNull();
});

it("copies rays into each ordered array once, if they suit it, and lets go when idle", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const made = [];
  const arrays = { allocateAsync: async (bytes) => made[made.push(new ArrayBuffer(bytes)) - 1], release: vi.fn() };
  const copier = new RayCopier(arrays);
  const copies = [];
  for (const [i, length] of [3 * FLOATS, FLOATS, FLOATS + 8, FLOATS, 8, FLOATS].entries()) {
    copies.push(copier.copy(new Float32Array(length).fill(i)));
    expect(copies[i].length).toBe(length);
    await vi.advanceTimersByTimeAsync(1);
  }
  expect(copies.map((copy) => made.indexOf(copy.buffer))).toEqual([-1, -1, -1, 2, -1, 3]);
  expect(copies.map((copy) => copy.at(-1))).toEqual([0, 1, 2, 3, 4, 5]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(arrays.release).toHaveBeenCalledOnce();
  expect(made).not.toContain(copier.copy(new Float32Array(FLOATS)).buffer);
});
