import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { hasTexels, readTexelsNow } from "../engine/internals.js";
import { materialOf, sourceMeshOf, type MeshSource } from "../scene/meshSource.js";
import { describeSurface, TracedPickingInfo, type SurfaceHit } from "./pickingInfo.js";

const CLAMP = 0;
const MIRROR = 2;
const RGBA = 5;
/** The sampling modes that magnify with no filter. */
const NEAREST_MODES = [1, 4, 5, 6, 7, 8];

/** A texture's bytes, with the row at v = 0 first unless it is flipped. */
interface Texels {
  bytes: Uint8Array;
  isFlipped: boolean;
  width: number;
  height: number;
}

/** The textures whose alphas are multiplied for the test. */
function alphaTexturesOf(material: Material | null, mesh: Mesh): BaseTexture[] {
  if (!material?.needAlphaTestingForMesh(mesh)) return [];
  const color = material.getAlphaTestTexture();
  const { opacityTexture, transparencyMode } = material as StandardMaterial;
  // With no mode set, a standard material tests the diffuse texture before it looks at opacity.
  const testsOpacity = transparencyMode !== null || material.getClassName() !== "StandardMaterial";
  return [color?.hasAlpha || transparencyMode !== null ? color : null, testsOpacity ? opacityTexture : null].filter(
    (texture): texture is BaseTexture => !!texture && hasTexels(texture),
  );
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

  /** A texture that is still on its way from the GPU counts as opaque. */
  isCutOut(hit: SurfaceHit, material: Material | null): boolean {
    const textures = alphaTexturesOf(material, sourceMeshOf(hit.mesh!));
    if (textures.length === 0) return false;
    const info = new TracedPickingInfo();
    describeSurface(hit, info);
    const { alphaCutOff = 0.4, transparencyMode, opacityTexture } = material as StandardMaterial;
    let alpha = transparencyMode === null ? 1 : material!.alpha;
    for (const texture of textures) {
      const texels = this.copyOf(texture);
      const uv = info.getTextureCoordinates(texture.coordinatesIndex ? `uv${texture.coordinatesIndex + 1}` : "uv");
      if (texels instanceof Promise || !uv) return false;
      const { m } = texture.getTextureMatrix();
      const [u, v] = [0, 1].map((axis) => uv.x * m[axis] + uv.y * m[4 + axis] + m[8 + axis]);
      const isOpacity = texture === opacityTexture;
      alpha *= sample(texture, texels, u, v, isOpacity && texture.getAlphaFromRGB) * (isOpacity ? texture.level : 1);
    }
    return alpha < alphaCutOff;
  }

  async prepareAsync(sources: Iterable<MeshSource>): Promise<void> {
    const textures = [...sources].flatMap(({ mesh }) =>
      (mesh.subMeshes ?? []).flatMap((subMesh) => alphaTexturesOf(materialOf(mesh, subMesh), mesh)),
    );
    await Promise.all(textures.map((texture) => this.copyOf(texture)));
  }

  private copyOf(texture: BaseTexture): Texels | Promise<void> {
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
    // `prepareAsync` reports a failure; a cast goes on taking the texture for opaque.
    loading.catch(() => {});
    this.copies.set(internal, loading);
    return loading;
  }
}

/** From the largest level, filtered as the texture is when magnified. */
function sample(texture: BaseTexture, texels: Texels, u: number, v: number, isLuminance: boolean): number {
  const { bytes, width, height, isFlipped } = texels;
  const read = (x: number, y: number): number => {
    const row = wrapTexel(y, height, texture.wrapV);
    const at = 4 * ((isFlipped ? height - 1 - row : row) * width + wrapTexel(x, width, texture.wrapU));
    return (isLuminance ? 0.3 * bytes[at] + 0.59 * bytes[at + 1] + 0.11 * bytes[at + 2] : bytes[at + 3]) / 255;
  };
  if (NEAREST_MODES.includes(texture.samplingMode)) return read(Math.floor(u * width), Math.floor(v * height));
  const x = Math.floor(u * width - 0.5);
  const y = Math.floor(v * height - 0.5);
  const mix = (a: number, b: number, share: number): number => a + (b - a) * share;
  const row = (at: number): number => mix(read(x, at), read(x + 1, at), u * width - 0.5 - x);
  return mix(row(y), row(y + 1), v * height - 0.5 - y);
}
