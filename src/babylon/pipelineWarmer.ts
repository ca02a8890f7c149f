// Babylon makes a WebGPU pipeline at a shader's first draw, and the GPU then shows no frame until it has compiled.
import type { WebGPUCacheRenderPipeline } from "@babylonjs/core/Engines/WebGPU/webgpuCacheRenderPipeline.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";

/** A shader that has not drawn by then is out of sight. The time is for a page that is hidden. */
const MAX_FRAMES = 2;
const MAX_MILLISECONDS = 500;

type OnDraw = (compile: (next: Effect) => Promise<unknown> | null) => void;

const listenersByCache = new WeakMap<WebGPUCacheRenderPipeline, Map<OnDraw, Effect>>();

/** Returns what ends it. */
function listen(cache: WebGPUCacheRenderPipeline, drawn: Effect, onDraw: OnDraw): () => void {
  if (!listenersByCache.has(cache)) listenersByCache.set(cache, new Map());
  const listeners = listenersByCache.get(cache)!.set(onDraw, drawn);
  cache.getRenderPipeline = (fillMode, effect, sampleCount, textureState): GPURenderPipeline => {
    for (const [listener, awaited] of listeners) {
      if (awaited !== effect) continue;
      // Its bits count the shader's own textures, so they would mean others in the next.
      listener((next) => (textureState ? null : cache.preWarmPipeline(fillMode, next, sampleCount)));
    }
    return Object.getPrototypeOf(cache).getRenderPipeline.call(cache, fillMode, effect, sampleCount, textureState);
  };
  return () => {
    listeners.delete(onDraw);
    if (listeners.size === 0) Reflect.deleteProperty(cache, "getRenderPipeline");
  };
}

/** Compiles, in the background, the pipeline that `next` needs to stand in for the coming draw of `drawn`. */
export function warmPipelineAsync(drawn: Effect, next: Effect): Promise<unknown> {
  const engine = drawn.getEngine() as WebGPUEngine;
  return new Promise((resolve) => {
    const lastFrame = engine.frameId + MAX_FRAMES;
    const finish = (compiling?: Promise<unknown> | null): void => {
      stop();
      clearTimeout(timer);
      observer.remove(true);
      // Its first draw reports what is wrong with it.
      resolve(compiling?.catch(() => {}));
    };
    const stop = listen(engine._cacheRenderPipeline, drawn, (compile) =>
      finish(next.isDisposed ? null : compile(next)),
    );
    const timer = setTimeout(finish, MAX_MILLISECONDS);
    const observer = engine.onEndFrameObservable.add(() => engine.frameId >= lastFrame && finish());
  });
}
