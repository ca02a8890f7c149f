import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { HitGroup } from "../accel/placement.js";
import type { SceneFilters } from "../accel/sceneBatch.js";
import { CLIP_PLANES } from "../babylon/material/faces.js";
import type { Channel } from "../babylon/material/opacity.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { readFloats, writeCountOf } from "../babylon/vertexData.js";
import type { AlphaMap, HitFilter, HitFilters } from "../dxr/hitFilters.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { materialOf, type MeshSource } from "../scene/meshSource.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { colorAlphasOf, cutOffOf, modesOf, opacity, readAlphaMaps, samplerOf, uvKindOf } from "./cutOuts.js";
import type { CutOuts, Texels } from "./cutOuts.js";

const OPAQUE: HitFilter = { planes: [], cutOff: 0, alpha: 1, cornerAlphas: null, instanceAlphas: null, maps: [] };

/** Devices know an array by its identity, so one is kept for as long as what it was made from stays the same. */
const channels = new WeakMap<Texels, Uint8Array[]>();
const cornerArrays = new WeakMap<Shape, WeakMap<VertexBuffer, { writeCount: number; parts: Float32Array[] }>>();

function channelOf(texture: BaseTexture, copy: Texels, channel: Channel): Uint8Array {
  const known = channels.get(copy) ?? [];
  channels.set(copy, known);
  if (known[channel]) return known[channel];
  const { width, height, read } = samplerOf(texture, copy, channel);
  const texels = new Uint8Array(width * height);
  for (let y = 0, at = 0; y < height; y++) for (let x = 0; x < width; x++) texels[at++] = read(x, y) + 0.5;
  return (known[channel] = texels);
}

/** The last `kept` of an attribute's `size` values, for each corner of a part as its BLAS has them. */
function cornersOf(
  shape: Shape,
  partIndex: number,
  attribute: VertexBuffer,
  size: number,
  kept: number,
): Float32Array | null {
  const byAttribute = cornerArrays.get(shape) ?? new WeakMap();
  cornerArrays.set(shape, byAttribute);
  const writeCount = writeCountOf(attribute);
  if (byAttribute.get(attribute)?.writeCount !== writeCount) byAttribute.set(attribute, { writeCount, parts: [] });
  const { parts } = byAttribute.get(attribute)!;
  if (parts[partIndex]) return parts[partIndex];
  const values = shape.data.isReadable && readFloats(attribute, size, shape.data.vertexCount);
  if (!values) return null;
  const { indices, count } = shape.triangles(partIndex);
  const corners = new Float32Array(3 * count * kept);
  for (let corner = 0, at = 0; corner < 3 * count; corner++) {
    const vertex = indices ? indices[corner] : shape.parts[partIndex].start + corner;
    for (let lane = size - kept; lane < size; lane++) corners[at++] = values[vertex * size + lane];
  }
  return (parts[partIndex] = corners);
}

/** What the clip planes and the alpha tests of a scene pass through, as they are when a batch is asked for. */
export class BatchFilters implements SceneFilters {
  private readonly byMesh = new Map<AbstractMesh, (HitFilter | null)[]>();
  private readonly byMaterial = new Map<Material | null, HitFilter | null>();
  private readonly copies = new Map<BaseTexture, Texels | Promise<Texels>>();
  private readonly arrivals: Promise<void>[] = [];

  /** @param cutOuts Null to leave alpha tests out. */
  constructor(
    private readonly model: SceneModel,
    private readonly cutOuts: CutOuts | null,
    private readonly hasPlanes: boolean,
  ) {
    model.refreshGeometry();
    for (const source of model.sources.values()) if (source.shape) this.addSource(source);
  }

  load(): Promise<unknown> | null {
    return this.arrivals.length > 0 ? Promise.all(this.arrivals.splice(0)) : null;
  }

  tableOf(hitGroups: readonly (HitGroup | undefined)[], [x, y, z]: readonly number[]): HitFilters | null {
    if (this.byMesh.size === 0) return null;
    const moved = new Map<HitFilter, HitFilter>();
    return Array.from(hitGroups, (group) => {
      const filter = group && this.byMesh.get(group.mesh)?.[group.partIndex];
      if (filter && !moved.has(filter)) {
        const planes = filter.planes.map((d, i, p) => (i % 4 < 3 ? d : d + p[i - 3] * x + p[i - 2] * y + p[i - 1] * z));
        moved.set(filter, { ...filter, planes });
      }
      return filter && moved.get(filter);
    });
  }

  private addSource(source: MeshSource): void {
    const { mesh, shape } = source;
    const entries = [...source.entries].filter(({ isShown, options }) => isShown && !options.excluded);
    if (entries.length === 0) return;
    shape!.parts.forEach(({ subMeshIndex }, partIndex) => {
      const material = materialOf(mesh, mesh.subMeshes[subMeshIndex]);
      const clipped = this.clipFilterOf(material);
      const maps = this.cutOuts && readAlphaMaps(material, mesh);
      const shared = maps && {
        ...(clipped ?? OPAQUE),
        alpha: opacity.alpha,
        cutOff: cutOffOf(material, mesh),
        maps: maps.map(([texture, channel]) => this.mapOf(texture, channel, source, partIndex)),
      };
      for (const entry of shared || clipped ? entries : []) {
        const filters = this.byMesh.get(entry.mesh) ?? [];
        filters[partIndex] = shared ? withColors(shared, entry, partIndex) : clipped;
        this.byMesh.set(entry.mesh, filters);
      }
    });
  }

  private clipFilterOf(material: Material | null): HitFilter | null {
    if (!this.hasPlanes) return null;
    if (!this.byMaterial.has(material)) {
      const planes = CLIP_PLANES.flatMap((name) => (material?.[name] ?? this.model.scene[name])?.asArray() ?? []);
      this.byMaterial.set(material, planes.length > 0 ? { ...OPAQUE, planes } : null);
    }
    return this.byMaterial.get(material)!;
  }

  private mapOf(texture: BaseTexture, channel: Channel, { shape }: MeshSource, partIndex: number): AlphaMap {
    const attribute = shape!.data.geometry.getVertexBuffer(uvKindOf(texture));
    const { m } = texture.getTextureMatrix();
    const uvs = attribute ? cornersOf(shape!, partIndex, attribute, 2, 2) : null;
    const transform = [m[0], m[4], m[8], m[1], m[5], m[9]];
    const map = { ...modesOf(texture), uvs, transform } as Partial<AlphaMap>;
    const copy = this.copies.get(texture) ?? this.cutOuts!.copyOf(texture);
    this.copies.set(texture, copy);
    const fill = (from: Texels): void =>
      void Object.assign(map, { width: from.width, height: from.height, texels: channelOf(texture, from, channel) });
    if (copy instanceof Promise) this.arrivals.push(copy.then(fill));
    else fill(copy);
    return map as AlphaMap;
  }
}

function withColors(filter: HitFilter, { mesh, source }: MeshEntry, partIndex: number): HitFilter {
  const matrices = thinMatricesOf(mesh);
  const [own, vertices, instances] = colorAlphasOf(mesh, matrices !== null);
  if (own === 1 && !vertices && !instances) return filter;
  return {
    ...filter,
    alpha: filter.alpha * own,
    cornerAlphas: vertices ? cornersOf(source.shape!, partIndex, vertices, 4, 1) : null,
    instanceAlphas:
      (instances && readFloats(instances, 4, matrices!.length / 16)?.filter((_, i) => i % 4 === 3)) ?? null,
  };
}
