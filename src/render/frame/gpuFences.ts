import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { glOf } from "../../babylon/webGlFrame.js";

const POLL_MILLISECONDS = 2;

/** True wherever effects run. Scenes on other engines may have effects too, which stay off. */
export function hasFences(engine: AbstractEngine): boolean {
  return engine.isWebGPU || !!glOf(engine)?.fenceSync;
}

/** Calls back once the GPU has finished all that an engine has submitted. After a loss of the device it may never. */
export class GpuFences {
  private readonly waiting: { gl: WebGL2RenderingContext; sync: WebGLSync; onDone: () => void }[] = [];
  private timer: ReturnType<typeof setTimeout> | undefined;

  add(scene: Scene, onDone: () => void): void {
    const gpu = gpuDeviceOf(scene);
    if (gpu) return void gpu.queue.onSubmittedWorkDone().then(onDone, onDone);
    const gl = glOf(scene.getEngine());
    const sync = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (!sync) return onDone();
    gl.flush();
    this.waiting.push({ gl, sync, onDone });
    this.poll();
  }

  /** WebGL's fences send no notice. */
  poll(): void {
    const { waiting } = this;
    clearTimeout(this.timer);
    while (waiting.length > 0) {
      const [{ gl, sync, onDone }] = waiting;
      if (gl.getSyncParameter(sync, gl.SYNC_STATUS) === gl.UNSIGNALED) break;
      gl.deleteSync(sync);
      waiting.shift();
      onDone();
    }
    if (waiting.length > 0) this.timer = setTimeout(() => this.poll(), POLL_MILLISECONDS);
  }

  clear(): void {
    clearTimeout(this.timer);
    for (const { gl, sync } of this.waiting.splice(0)) gl.deleteSync(sync);
  }
}
