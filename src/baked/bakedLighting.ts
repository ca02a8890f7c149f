import type { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { forgetBindings } from "../babylon/materialShaders.js";
import { fail } from "../dxr/errors.js";
import type { BakeData } from "./bakeData.js";
import { BakedMaterials } from "./bakedMaterials.js";
import type { Mapping } from "./meshLight.js";
import { sourceOf, splitGeometry } from "./splitGeometry.js";
import { createPages, Table } from "./tables.js";

const applied = new WeakMap<Scene, BakedLighting>();

/** Baked light in a scene. It needs no ray tracing. A scene has one at a time: a new one disposes the old. */
export class BakedLighting {
  private readonly materials: BakedMaterials;
  private readonly undos: (() => void)[] = [];

  /** @internal */
  constructor(
    private readonly scene: Scene,
    private data: BakeData | null,
  ) {
    const engine = scene.getEngine();
    const { maxTextureSize, texelFetch } = engine.getCaps();
    const { width, height, light, directions, receivers } = data!;
    if (texelFetch && Math.max(width, height) > maxTextureSize) {
      fail("bake", `is ${width} by ${height} texels, and this device allows ${maxTextureSize}`);
    }
    applied.get(scene)?.dispose();
    applied.set(scene, this);
    const mappings = new Map<Mesh, Mapping>();
    const groups = new Map<string, { meshes: Mesh[]; mapping: Mapping; uvs: Float32Array }>();
    const numbers = new Map(receivers.map(({ geometry }, i) => [geometry, i]));
    let uvCount = 0;
    for (const first of receivers) {
      const mesh = sourceOf(first.mesh);
      const { geometry } = first;
      if (!mesh.geometry) continue;
      if (!mappings.has(mesh)) {
        const key = `${[mesh.geometry.uniqueId, numbers.get(geometry), mesh.isUnIndexed]}`;
        if (!groups.has(key)) {
          const { indices } = geometry;
          // Each corner of a mesh without indices is a vertex of its own already.
          const uvs =
            indices && mesh.isUnIndexed
              ? new Float32Array(2 * indices.length).map((_, i) => geometry.uvs[2 * indices[i >> 1] + (i & 1)])
              : geometry.uvs;
          groups.set(key, {
            meshes: [],
            uvs,
            mapping: { receivers: new Map(), first, firstUv: uvCount, vertexCount: uvs.length / 2 },
          });
          uvCount += uvs.length / 2;
        }
        const { meshes, mapping } = groups.get(key)!;
        meshes.push(mesh);
        mappings.set(mesh, { ...mapping, first, receivers: new Map() });
      }
      const mapping = mappings.get(mesh)!;
      if (geometry === mapping.first.geometry) mapping.receivers.set(first.mesh, first);
    }
    const table = texelFetch && uvCount > 0 ? new Table(engine, uvCount, 2) : null;
    for (const { meshes, mapping, uvs } of groups.values()) {
      const { geometry } = mapping.first;
      if (geometry.indices && !meshes[0].isUnIndexed) this.undos.push(splitGeometry(meshes, geometry));
      table?.floats.set(uvs, 2 * mapping.firstUv);
    }
    table?.upload();
    const textures: (ThinTexture | null)[] = table
      ? [createPages(engine, data!, light), directions && createPages(engine, data!, directions), table.texture]
      : [];
    this.materials = new BakedMaterials(scene, data!, mappings, textures);
    // A NullEngine and WebGL1 have no such textures.
    if (!texelFetch) this.materials.dispose();
    const observer = scene.onDisposeObservable.add(() => this.dispose());
    this.undos.push(() => (observer.remove(true), textures.forEach((texture) => texture?.dispose())));
  }

  /** While false, the scene is drawn with its own light. */
  get isEnabled(): boolean {
    return this.materials.isEnabled;
  }

  set isEnabled(value: boolean) {
    if (value === this.isEnabled) return;
    this.materials.isEnabled = value;
    if (this.data) this.materials.refresh();
  }

  /** Scales the baked light. The default is 1. */
  get intensity(): number {
    return this.materials.intensity;
  }

  set intensity(value: number) {
    if (!(value >= 0 && value < Infinity)) fail("intensity", `must be 0 or more, not ${value}`);
    this.materials.intensity = value;
    if (this.scene.getEngine().snapshotRendering) forgetBindings(this.scene);
  }

  /** Resolves once the next frame will show the bake. */
  async whenReadyAsync(): Promise<void> {
    await this.scene.whenReadyAsync();
  }

  /** Takes the light away, and gives the meshes their own vertices back. */
  dispose(): void {
    if (!this.data) return;
    this.data = null;
    applied.delete(this.scene);
    for (const undo of this.undos.splice(0)) undo();
    this.materials.dispose();
  }
}
