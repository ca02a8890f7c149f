import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { hasTexels, readTexelsNow } from "../babylon/internals.js";
import { Channel, NEAREST_MODES, Opacity } from "../babylon/material/opacity.js";
import { readFloats } from "../babylon/vertexData.js";
import { sampleAlpha, type AlphaSampler, type SamplerModes } from "../math/alphaSampler.js";
import { sourceMeshOf } from "../scene/meshSource.js";
import { describeSurface, TracedPickingInfo, type SurfaceHit } from "./pickingInfo.js";

const RGBA = 5;
/** A blended surface with less alpha than this does not change an 8-bit picture. */
const INVISIBLE = 0.5 / 255;
/** As `readAlphaMaps` last read it. */
export const opacity = new Opacity();

/** A texture's bytes, with the row at v = 0 first unless it is flipped. */
export interface Texels {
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

/** Below this alpha nothing is drawn, for the material that `opacity` has read. */
export function cutOffOf(material: Material | null, mesh: Mesh): number {
  const isBlended = material?.needAlphaBlendingForMesh(mesh) ?? true;
  return Math.max(opacity.cutOff, isBlended ? INVISIBLE / mesh.visibility : 0);
}

/** Where the alphas of a mesh's colours come from: a constant, and attributes for vertices and for thin instances. */
export function colorAlphasOf(mesh: AbstractMesh, isThin: boolean): [number, ...(VertexBuffer | null)[]] {
  if (!opacity.usesColors) return [1];
  const source = sourceMeshOf(mesh);
  const { color, instanceColor } = mesh.instancedBuffers ?? {};
  const attributeOf = (kind: string, isUsed: boolean): VertexBuffer | null => {
    const colors = isUsed && source.geometry!.getVertexBuffer(kind);
    return colors && colors.getSize() === 4 ? colors : null;
  };
  return [
    isThin ? 1 : ((color ?? instanceColor)?.a ?? 1),
    attributeOf("color", source.hasVertexAlpha && source.useVertexColors && !color),
    attributeOf("instanceColor", isThin),
  ];
}

export function uvKindOf({ coordinatesIndex }: BaseTexture): string {
  return coordinatesIndex ? `uv${coordinatesIndex + 1}` : "uv";
}

export function samplerOf(texture: BaseTexture, texels: Texels, channel: Channel): AlphaSampler {
  const { bytes, width, height, isFlipped } = texels;
  const read = (x: number, y: number): number => {
    const at = 4 * ((isFlipped ? height - 1 - y : y) * width + x);
    if (channel !== Channel.Luminance) return bytes[at + channel];
    return 0.3 * bytes[at] + 0.59 * bytes[at + 1] + 0.11 * bytes[at + 2];
  };
  return { width, height, read, ...modesOf(texture) };
}

export function modesOf({ wrapU, wrapV, samplingMode }: BaseTexture): SamplerModes {
  return { wrapU, wrapV, isNearest: NEAREST_MODES.includes(samplingMode) };
}

function colorAlphaAt({ mesh, shape, partIndex, triangle, thinIndex }: SurfaceHit, { bu, bv }: PickingInfo): number {
  const [own, vertices, instances] = colorAlphasOf(mesh!, thinIndex >= 0);
  const alphaOf = (colors: VertexBuffer | null, index: number): number =>
    (colors && readFloats(colors, 4, 1, index)?.[3]) ?? 1;
  const [a, b, c] = [0, 1, 2].map((corner) => alphaOf(vertices, shape!.vertexOf(partIndex, triangle, corner)));
  return own * alphaOf(instances, thinIndex) * (c + bu * (a - c) + bv * (b - c));
}

/** Alpha tests on the CPU, from copies of the textures that are made on first use. */
export class CutOuts {
  private readonly copies = new WeakMap<InternalTexture, Texels | Promise<Texels>>();

  /** Whether nothing is drawn at the hit. A texture that is still on its way from the GPU counts as opaque. */
  isCutOut(hit: SurfaceHit, material: Material | null): boolean {
    const mesh = sourceMeshOf(hit.mesh!);
    const maps = readAlphaMaps(material, mesh);
    if (!maps) return false;
    const info = new TracedPickingInfo();
    describeSurface(hit, info);
    let alpha = opacity.alpha * colorAlphaAt(hit, info);
    for (const [texture, channel] of maps) {
      const texels = this.copyOf(texture);
      if (texels instanceof Promise) continue;
      const { x = 0, y = 0 } = info.getTextureCoordinates(uvKindOf(texture)) ?? {};
      const { m } = texture.getTextureMatrix();
      const [u, v] = [0, 1].map((axis) => x * m[axis] + y * m[4 + axis] + m[8 + axis]);
      alpha *= sampleAlpha(samplerOf(texture, texels, channel), u, v);
    }
    return alpha < cutOffOf(material, mesh);
  }

  copyOf(texture: BaseTexture): Texels | Promise<Texels> {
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
    const load = async (): Promise<Texels> => {
      const { readTextureAsync } = await import("./readTexture.js");
      const texels = { bytes: await readTextureAsync(texture), isFlipped: false, width, height };
      this.copies.set(internal, texels);
      return texels;
    };
    const loading = load();
    // `whenReadyAsync` reports a failure; a cast goes on taking the texture for opaque.
    loading.catch(() => {});
    this.copies.set(internal, loading);
    return loading;
  }
}
