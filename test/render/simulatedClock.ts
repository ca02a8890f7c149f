import { onTestFinished, vi } from "vitest";

/**
 * Returns a function that draws a frame, lets `milliseconds(threads)` pass on the GPU, and gives those threads. Only
 * those of passes whose label matches `counted` count.
 */
export function simulateClock(engine, counted = /^/) {
  let [now, threads] = [0, 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (x, y = 1, z = 1) {
    if (counted.test(this.label)) threads += 64 * x * y * z;
    dispatchWorkgroups.call(this, x, y, z);
  };
  onTestFinished(() => void (GPUComputePassEncoder.prototype.dispatchWorkgroups = dispatchWorkgroups));
  onTestFinished(() => clock.mockRestore());
  return async (draw, milliseconds) => {
    threads = 0;
    draw();
    now += milliseconds(threads);
    await engine._device.queue.onSubmittedWorkDone();
    return threads;
  };
}
