import { onTestFinished, vi } from "vitest";
import { Film } from "../../src/effects/pathTracer/film/film.js";

/**
 * Returns a function that draws a frame, lets `milliseconds(threads)` pass on the GPU, and gives those threads. Only
 * those of passes whose label matches `counted` count.
 */
export function simulateClock(engine, counted = /^/) {
  let [now, threads] = [0, 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  const add = vi.spyOn(Film.prototype, "add");
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (x, y = 1, z = 1) {
    // The path kernel's threads take many pixels each, and each counts.
    const count = this.label.endsWith("paths") ? add.mock.lastCall[0].itemCount : 64 * x * y * z;
    if (counted.test(this.label)) threads += count;
    dispatchWorkgroups.call(this, x, y, z);
  };
  onTestFinished(() => void (GPUComputePassEncoder.prototype.dispatchWorkgroups = dispatchWorkgroups));
  onTestFinished(() => [clock, add].forEach((spy) => spy.mockRestore()));
  return async (draw, milliseconds) => {
    threads = 0;
    draw();
    now += milliseconds(threads);
    await engine._device.queue.onSubmittedWorkDone();
    return threads;
  };
}
