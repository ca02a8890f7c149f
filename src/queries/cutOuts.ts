import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { hasTexels, readTexelsNow } from "../babylon/internals.js";
import { Channel, NEAREST_MODES, Opacity } from "../babylon/material/opacity.js";
import { readFloats } from "../babylon/vertexData.js";
import { sourceMeshOf } from "../scene/meshSource.js";
import { describeSurface, TracedPickingInfo, type SurfaceHit } from "./pickingInfo.js";

const CLAMP = 0;
const MIRROR = 2;
const RGBA = 5;
/** A blended surface with less alpha than this does not change an 8-bit picture. */
const INVISIBLE = 0.5 / 255;
const opacity = new Opacity();

/** A texture's bytes, with the row at v = 0 first unless it is flipped. */
interface Texels {
  bytes: Uint8Array;
  isFlipped: boolean;
  width: number;
  height: number;
}

/** Reads `opacity`, and lists the maps that are terms of the alpha. Null if the mesh is opaque. */
export function readAlphaMaps(material: Material | null, mesh: Mesh): [BaseTexture, Channel][] | null {
  const isTested = material?.needAlphaTestingForMesh(mesh);
  if (!isTested && !(material?.needAlphaBlendingForMesh(mesh) ?? (mesh.visibility < 1 || mesh.hasVertexAlpha)))
    return null;
  const { baseMap, isBaseTested, isBaseBlended, opacityMap, channel } = opacity.read(material);
  if (!isTested) opacity.cutOff = 0;
  const maps: [BaseTexture | null, Channel][] = [
    [(isTested ? isBaseTested : isBaseBlended) ? baseMap : null, Channel.Alpha],
    [opacityMap, channel],
  ];
  return maps.filter((map): map is [BaseTexture, Channel] => !!map[0] && hasTexels(map[0]));
}

/** The alpha of the vertex colours at a hit, times that of its instance's colour. */
function colorAlphaAt({ mesh, shape, partIndex, triangle, thinIndex, u, v }: SurfaceHit, source: Mesh): number {
  const alphaOf = (kind: string, index: number): number => {
    const colors = source.geometry!.getVertexBuffer(kind);
    return colors?.getSize() === 4 ? (readFloats(colors, 4, 1, index)?.[3] ?? 1) : 1;
  };
  const own = mesh!.instancedBuffers?.color ?? mesh!.instancedBuffers?.instanceColor;
  const instanceAlpha = thinIndex >= 0 ? alphaOf("instanceColor", thinIndex) : (own?.a ?? 1);
  if (!source.hasVertexAlpha || !source.useVertexColors || mesh!.instancedBuffers?.color) return instanceAlpha;
  const [a, b, c] = [0, 1, 2].map((corner) => alphaOf("color", shape!.vertexOf(partIndex, triangle, corner)));
  return instanceAlpha * (a + u * (b - a) + v * (c - a));
}

function wrapTexel(coordinate: number, size: number, mode: number): number {
  if (mode === CLAMP) return Math.min(Math.max(coordinate, 0), size - 1);
  const period = mode === MIRROR ? 2 * size : size;
  const wrapped = ((coordinate % period) + period) % period;
  return wrapped < size ? wrapped : period - 1 - wrapped;
}

/** Alpha tests on the CPU, from copies of the textures that are made on first use. */
export class CutOuts {
  private readonly copies = new WeakMap<InternalTexture, Texels | Promise<void>>();

  /** Whether nothing is drawn at the hit. A texture that is still on its way from the GPU counts as opaque. */
  isCutOut(hit: SurfaceHit, material: Material | null): boolean {
    const mesh = sourceMeshOf(hit.mesh!);
    const maps = readAlphaMaps(material, mesh);
    if (!maps) return false;
    const info = new TracedPickingInfo();
    describeSurface(hit, info);
    let alpha = opacity.alpha * (opacity.usesColors ? colorAlphaAt(hit, mesh) : 1);
    for (const [texture, channel] of maps) {
      const texels = this.copyOf(texture);
      if (texels instanceof Promise) continue;
      const { x = 0, y = 0 } =
        info.getTextureCoordinates(texture.coordinatesIndex ? `uv${texture.coordinatesIndex + 1}` : "uv") ?? {};
      const { m } = texture.getTextureMatrix();
      const [u, v] = [0, 1].map((axis) => x * m[axis] + y * m[4 + axis] + m[8 + axis]);
      alpha *= sample(texture, texels, u, v, channel);
    }
    const isBlended = material?.needAlphaBlendingForMesh(mesh) ?? true;
    return alpha < opacity.cutOff || (isBlended && alpha * mesh.visibility < INVISIBLE);
  }

  copyOf(texture: BaseTexture): Texels | Promise<void> {
    const internal = texture.getInternalTexture()!;
    const { width, height } = internal;
    // A raw texture's array is read afresh, so that updates show.
    const known = this.copies.get(internal);
    const now = readTexelsNow(texture, known === undefined);
    if (now?.texels instanceof Uint8Array && internal.format === RGBA) {
      const texels = { bytes: now.texels, isFlipped: now.isFlipped, width, height };
      this.copies.set(internal, texels);
      return texels;
    }
    if (known) return known;
    const load = async (): Promise<void> => {
      const { readTextureAsync } = await import("./readTexture.js");
      this.copies.set(internal, { bytes: await readTextureAsync(texture), isFlipped: false, width, height });
    };
    const loading = load();
    // `whenReadyAsync` reports a failure; a cast goes on taking the texture for opaque.
    loading.catch(() => {});
    this.copies.set(internal, loading);
    return loading;
  }
}

/** From the largest level, filtered as the texture is when magnified. */
function sample(texture: BaseTexture, texels: Texels, u: number, v: number, channel: Channel): number {
  const { bytes, width, height, isFlipped } = texels;
  const read = (x: number, y: number): number => {
    const row = wrapTexel(y, height, texture.wrapV);
    const at = 4 * ((isFlipped ? height - 1 - row : row) * width + wrapTexel(x, width, texture.wrapU));
    if (channel !== Channel.Luminance) return bytes[at + channel] / 255;
    return (0.3 * bytes[at] + 0.59 * bytes[at + 1] + 0.11 * bytes[at + 2]) / 255;
  };
  if (NEAREST_MODES.includes(texture.samplingMode)) return read(Math.floor(u * width), Math.floor(v * height));
  const x = Math.floor(u * width - 0.5);
  const y = Math.floor(v * height - 0.5);
  const mix = (a: number, b: number, share: number): number => a + (b - a) * share;
  const row = (at: number): number => mix(read(x, at), read(x + 1, at), u * width - 0.5 - x);
  return mix(row(y), row(y + 1), v * height - 0.5 - y);
}
