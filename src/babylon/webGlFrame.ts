// Raw WebGL2 work between Babylon's draws.
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { ThinEngine } from "@babylonjs/core/Engines/thinEngine.pure.js";
import { WebGLHardwareTexture } from "@babylonjs/core/Engines/WebGL/webGLHardwareTexture.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { InternalTexture, InternalTextureSource } from "@babylonjs/core/Materials/Textures/internalTexture.js";

export function glOf(engine: AbstractEngine): WebGL2RenderingContext {
  return (engine as ThinEngine)._gl;
}

export function glTextureOf(texture: InternalTexture): WebGLTexture | null {
  return (texture._hardwareTexture?.underlyingResource as WebGLTexture | null) ?? null;
}

/** Has Babylon set the colour mask again before its next draw. Reading the mask back would stall. */
export function forgetColorMask(engine: AbstractEngine): void {
  const isWritten = engine.getColorWrite();
  engine.setColorWrite(!isWritten);
  engine.setColorWrite(isWritten);
}

/** The engine neither owns the texture nor changes its filters. */
export function wrapGlTexture(engine: AbstractEngine, handle: WebGLTexture, isArray: boolean): InternalTexture {
  const texture = new InternalTexture(engine, InternalTextureSource.Unknown, true);
  texture._hardwareTexture = new WebGLHardwareTexture(handle, glOf(engine));
  texture.is2DArray = isArray;
  return texture;
}

export function bindInternalTexture(effect: Effect, name: string, texture: InternalTexture): void {
  effect._bindTexture(name, texture);
}
