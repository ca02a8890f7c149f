import type { Light } from "@babylonjs/core/Lights/light.js";
import type { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { Place, type BakeData, type Receiver } from "./bakeData.js";
import { blendProbes, CUBE_SIZE } from "./probes.js";
import { Table } from "./tables.js";

/** Babylon does not tell when thin instances move, so each draw looks at this many more. */
const THIN_CHECKS = 1024;

const center = /* @__PURE__ */ new Vector3();
const joint = /* @__PURE__ */ new Vector3();
const matrix = /* @__PURE__ */ new Matrix();

/** How a mesh and its instances read the lightmap. */
export interface Mapping {
  /** By the mesh or the instance. */
  readonly receivers: Map<AbstractMesh, Receiver>;
  readonly first: Receiver;
  /** In the table of uvs. */
  readonly firstUv: number;
  readonly vertexCount: number;
}

/** The records of an instanced draw. */
interface Batch {
  readonly table: Table;
  /** What the table holds. */
  readonly records: Float32Array[];
}

/** The light of one mesh and of the copies that it draws, as the records that bakedShader.ts describes. */
export class MeshLight {
  /** Those of the mesh's lights that are not in the bake. */
  liveLights: Light[] | null = null;
  /** By the copy, or by the index of a thin instance. The centre is where a cube was blended. */
  private readonly records = new Map<AbstractMesh | number, [record: Float32Array, center?: Vector3]>();
  /** By render pass: WebGPU writes every texture before it draws the frame. */
  private readonly batches = new Map<number, Batch>();
  private nextThin: number = 0;

  constructor(
    private readonly data: BakeData,
    private readonly mesh: Mesh,
    readonly mapping: Mapping | undefined,
  ) {}

  /** A new array whenever the light has changed. */
  recordOf(copy: AbstractMesh, thinIndex?: number): Float32Array {
    const { data, mapping, mesh, records } = this;
    const key = thinIndex ?? copy;
    const known = records.get(key);
    if (known && !known[1]) return known[0];
    const receiver = mapping?.receivers.get(copy);
    const places = receiver?.places.subarray((thinIndex ?? 0) * Place.Size);
    // Without probes, an instance that came later borrows the light of another.
    const place = places?.length ? places : !data.probes && mapping!.first.places;
    let record: Float32Array;
    if (place) {
      const [x, y, width, height, page] = place;
      const [u, v] = [data.width, data.height];
      record = new Float32Array([width / u, height / v, x / u, y / v, page, width / u, -1, -1]);
    } else {
      this.findCenter(copy, thinIndex);
      if (known?.[1]!.equals(center)) return known[0];
      record = blendProbes(data.probes!, center.asArray());
    }
    if (!known && key === copy && copy !== mesh) copy.onDisposeObservable.add(() => records.delete(copy));
    records.set(key, [record, place ? undefined : center.clone()]);
    return record;
  }

  /** The records of these copies, or else of the thin instances. */
  textureOf(copies: AbstractMesh[] | null): ThinTexture {
    const { batches, mesh } = this;
    const engine = mesh.getEngine();
    const pass = copies ? engine.currentRenderPassId : 0;
    const count = copies?.length ?? mesh.thinInstanceCount;
    let batch = batches.get(pass);
    if (!batch || batch.table.floats.length < count * CUBE_SIZE) {
      this.release((other) => other === pass || !engine.getRenderPassNames()[other]);
      batch = { table: new Table(engine, Math.ceil(1.25 * count + 1) * (CUBE_SIZE / 4), 4), records: [] };
      batches.set(pass, batch);
    }
    const { table, records } = batch;
    const checks = copies || records.length < count ? count : Math.min(count, THIN_CHECKS);
    let isChanged = !records.length;
    for (let check = 0; check < checks; check++) {
      const i = copies ? check : (this.nextThin = (this.nextThin + 1) % count);
      const record = copies ? this.recordOf(copies[i]) : this.recordOf(mesh, i);
      if (record === records[i]) continue;
      table.floats.set((records[i] = record), i * CUBE_SIZE);
      isChanged = true;
    }
    if (isChanged) {
      table.upload();
      // On WebGL that has unbound one of the last material's textures.
      mesh.getScene().resetCachedMaterial();
    }
    return table.texture;
  }

  /** Frees the textures of some passes. */
  release(isDone: (pass: number) => boolean = () => true): void {
    for (const [pass, { table }] of this.batches)
      if (isDone(pass) && this.batches.delete(pass)) table.texture.dispose();
  }

  private findCenter(copy: AbstractMesh, thinIndex?: number): void {
    const { skeleton, geometry } = this.mesh;
    Vector3.CenterToRef(geometry!.extend.minimum, geometry!.extend.maximum, center);
    // Bones may carry a mesh far from its vertices. This is their running mean.
    skeleton?.bones.forEach((bone, i) =>
      Vector3.LerpToRef(center, bone.getFinalMatrix().getTranslationToRef(joint), 1 / (i + 1), center),
    );
    const matrices = thinIndex !== undefined && thinMatricesOf(copy);
    if (matrices)
      Vector3.TransformCoordinatesToRef(center, Matrix.FromArrayToRef(matrices, 16 * thinIndex, matrix), center);
    Vector3.TransformCoordinatesToRef(center, copy.getWorldMatrix(), center);
  }
}
