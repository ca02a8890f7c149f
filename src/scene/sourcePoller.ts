import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import { cullsFronts, isSkybox } from "../babylon/material/faces.js";
import { Change, ChangeCursor } from "./changeLog.js";
import type { MeshEntry } from "./meshEntry.js";
import type { SceneModel } from "./sceneModel.js";

interface MaterialState {
  /** One material, or those of a multi-material, and what mattered about each. */
  parts: readonly (Material | null)[];
  codes: number[];
  users: Mesh[];
}

const noSubMeshes: SubMesh[] = [];
const COUNT_SHIFT = 7;

function partsOf(material: Material): readonly (Material | null)[] {
  return (material as MultiMaterial).subMaterials ?? [material];
}

function codeOf(material: Material | null): number {
  if (!material) return -1;
  const alphaMode = +material.needAlphaTesting() | (+material.needAlphaBlending() << 1);
  const facing = (material.sideOrientation ?? 2) | (+cullsFronts(material) << 2);
  return alphaMode | (facing << 2) | (+isSkybox(material) << 5) | (material.fillMode << 6);
}

/** The number of the mesh's submeshes, above its own settings that decide how they are drawn. */
function stateOf(mesh: Mesh): number {
  const settings = +mesh.isBlocked | (+mesh.infiniteDistance << 1) | ((mesh.sideOrientation & 1) << 2);
  return (
    settings | (((mesh.overrideRenderingFillMode ?? -1) + 1) << 3) | ((mesh.subMeshes?.length ?? 0) << COUNT_SHIFT)
  );
}

/**
 * Finds what Babylon changes with no signal: submesh ranges, levels of detail and material settings. Picks check
 * these on the meshes that a ray reaches; a TLAS has to check them all, so they are kept in flat arrays.
 */
export class SourcePoller {
  private readonly sourceChanges: ChangeCursor;
  /** Null while nothing is recorded. */
  private isRightHanded: boolean | null = null;
  private meshes: Mesh[] = [];
  private geometries: (Geometry | null)[] = [];
  private states: number[] = [];
  private subMeshes: SubMesh[] = [];
  /** Five for each submesh. */
  private ranges: number[] = [];
  private materials = new Map<Material, MaterialState>();
  private readonly observer: Observer<MeshEntry>;

  constructor(private readonly model: SceneModel) {
    this.sourceChanges = new ChangeCursor(model.changes, Change.Source);
    // Disposed meshes should not wait for the next query.
    this.observer = model.onEntryRemoved.add(({ source }) => {
      if (source.entries.size === 1 && this.isRightHanded !== null) this.clear();
    });
  }

  /** Has the model read again every mesh that has changed. */
  poll(): void {
    const { model } = this;
    const { useRightHandedSystem } = model.scene;
    const isUnknown = this.sourceChanges.hasChanges || useRightHandedSystem !== this.isRightHanded;
    if (!isUnknown) {
      const changed = [...this.findChangedMeshes(), ...this.findChangedMaterials()];
      if (changed.length === 0) return;
      for (const mesh of changed) model.readSource(model.sources.get(mesh)!);
    }
    this.clear();
    // In one pass, since reaching a mesh's memory takes longer than either step.
    for (const source of model.sources.values()) {
      if (isUnknown && (!source.isCurrent || source.readFlags() !== source.flags)) model.readSource(source);
      this.record(source.mesh);
    }
    this.sourceChanges.skip();
    this.isRightHanded = useRightHandedSystem;
  }

  dispose(): void {
    this.model.onEntryRemoved.remove(this.observer);
  }

  private clear(): void {
    Object.assign(this, { isRightHanded: null, meshes: [], geometries: [], states: [], subMeshes: [], ranges: [] });
    this.materials.clear();
  }

  private record(mesh: Mesh): void {
    const { subMeshes = noSubMeshes, material } = mesh;
    this.meshes.push(mesh);
    this.geometries.push(mesh.geometry);
    this.states.push(stateOf(mesh));
    for (const one of subMeshes) {
      this.subMeshes.push(one);
      this.ranges.push(one.indexStart, one.indexCount, one.verticesStart, one.verticesCount, one.materialIndex);
    }
    if (!material) return;
    if (!this.materials.has(material)) {
      const parts = [...partsOf(material)];
      this.materials.set(material, { parts, codes: parts.map(codeOf), users: [] });
    }
    this.materials.get(material)!.users.push(mesh);
  }

  private findChangedMeshes(): Mesh[] {
    const { meshes, geometries, states, subMeshes, ranges } = this;
    const changed: Mesh[] = [];
    for (let i = 0, first = 0; i < meshes.length; first += states[i++] >> COUNT_SHIFT) {
      const mesh = meshes[i];
      const current = mesh.subMeshes ?? noSubMeshes;
      let isSame = mesh.geometry === geometries[i] && stateOf(mesh) === states[i];
      for (let k = 0, at = 5 * first; isSame && k < current.length; k++, at += 5) {
        const one = subMeshes[first + k];
        isSame =
          one === current[k] &&
          one.indexStart === ranges[at] &&
          one.indexCount === ranges[at + 1] &&
          one.verticesStart === ranges[at + 2] &&
          one.verticesCount === ranges[at + 3] &&
          one.materialIndex === ranges[at + 4];
      }
      if (!isSame) changed.push(mesh);
    }
    return changed;
  }

  private findChangedMaterials(): Mesh[] {
    const changed: Mesh[][] = [];
    this.materials.forEach(({ parts, codes, users }, material) => {
      const current = (material as MultiMaterial).subMaterials ?? parts;
      let isSame = current.length === parts.length;
      for (let i = 0; isSame && i < parts.length; i++)
        isSame = current[i] === parts[i] && codeOf(parts[i]) === codes[i];
      if (!isSame) changed.push(users);
    });
    return changed.flat();
  }
}
