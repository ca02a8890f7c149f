import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";

/** Throws unless effects can run on the engine. */
export function checkEngine(engine: AbstractEngine): void {
  if (engine.isWebGPU) return;
  if (!(engine.version >= 2)) throw new Error("They need a WebGPUEngine, or an Engine on WebGL2");
  if (!engine.getCaps().colorBufferFloat) throw new Error("On WebGL2 they need the extension EXT_color_buffer_float");
}
