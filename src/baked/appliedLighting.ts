import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { forgetBindings } from "../babylon/materialShaders.js";
import { fail } from "../dxr/errors.js";
import { applied } from "./applied.js";
import type { BakeData, Receiver } from "./bakeData.js";
import { BakedMaterials } from "./bakedMaterials.js";
import type { Mapping } from "./meshLight.js";
import { drawnUvsOf, sourceOf, splitGeometry } from "./splitGeometry.js";
import { createPages, Table } from "./tables.js";

/** Baked light in a scene. It needs no ray tracing. A scene has one at a time: a new one disposes the old. */
export class AppliedLighting {
  /** @internal */
  protected readonly undos: (() => void)[] = [];
  private readonly materials: BakedMaterials;

  /** @internal */
  constructor(
    private readonly scene: Scene,
    data: BakeData,
  ) {
    const { undos } = this;
    const engine = scene.getEngine();
    const { maxTextureSize, texelFetch } = engine.getCaps();
    const size = Math.max(data.width, data.height);
    if (texelFetch && size > maxTextureSize)
      fail("bake", `it would need ${size} texels a side, and the device allows ${maxTextureSize}`);
    applied.get(scene)?.dispose();
    applied.set(scene, this);
    const mappings = new Map<Mesh, Mapping>();
    /** Meshes that have the same geometry and charts. */
    const groups = new Map<string, [first: Receiver, firstUv: number, uvs: Float32Array, meshes: Mesh[]]>();
    const numbers = new Map(data.receivers.map(({ geometry }, i) => [geometry, i]));
    let uvCount = 0;
    for (const receiver of data.receivers) {
      const mesh = sourceOf(receiver.mesh);
      if (!mesh.geometry) continue;
      const key = `${[mesh.geometry.uniqueId, numbers.get(receiver.geometry), mesh.isUnIndexed]}`;
      if (!groups.has(key)) {
        const uvs = drawnUvsOf(receiver);
        groups.set(key, [receiver, uvCount, uvs, []]);
        uvCount += uvs.length / 2;
      }
      if (!mappings.has(mesh)) {
        const [, firstUv, uvs, meshes] = groups.get(key)!;
        meshes.push(mesh);
        mappings.set(mesh, { receivers: new Map(), first: receiver, firstUv, vertexCount: uvs.length / 2 });
      }
      mappings.get(mesh)!.receivers.set(receiver.mesh, receiver);
    }
    // A NullEngine and WebGL1 have no such textures.
    const table = texelFetch && uvCount > 0 ? new Table(engine, uvCount, 2) : null;
    for (const [{ geometry }, firstUv, uvs, meshes] of groups.values()) {
      if (geometry.indices && meshes[0]?.isUnIndexed === false) undos.push(splitGeometry(meshes, geometry));
      table?.floats.set(uvs, 2 * firstUv);
    }
    table?.upload();
    const pages = [data.light, data.directions];
    const textures = table
      ? [...pages.map((texels) => texels && createPages(engine, data, texels)), table.texture]
      : [];
    const materials = (this.materials = new BakedMaterials(scene, data, mappings, textures));
    if (!texelFetch) materials.dispose();
    const observer = scene.onDisposeObservable.add(() => this.dispose());
    undos.push(() => {
      applied.delete(scene);
      observer.remove(true);
      materials.dispose();
      for (const texture of textures) texture?.dispose();
    });
  }

  /** While false, the scene is drawn with its own light. */
  get isEnabled(): boolean {
    return this.materials.isEnabled;
  }

  set isEnabled(value: boolean) {
    if (value === this.isEnabled) return;
    this.materials.isEnabled = value;
    this.materials.refresh();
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

  /** Takes the light away, and gives the meshes their own vertices back. */
  dispose(): void {
    for (const undo of this.undos.splice(0)) undo();
  }
}
