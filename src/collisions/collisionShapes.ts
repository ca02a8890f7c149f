import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { GeometryData } from "../scene/geometryData.js";
import type { MeshSource } from "../scene/meshSource.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { Shape } from "../scene/shape.js";
import { FillMode, type Part } from "../scene/topology.js";

/** Babylon's collisions take whatever is no strip for a list of triangles. */
function topologyOf(subMesh: SubMesh): FillMode {
  return subMesh.getMaterial(false)?.fillMode === FillMode.Strip ? FillMode.Strip : FillMode.Triangles;
}

function startOf(subMesh: SubMesh, data: GeometryData): number {
  return data.indexCount > 0 ? subMesh.indexStart : subMesh.verticesStart;
}

function countOf(subMesh: SubMesh, data: GeometryData): number {
  const count = data.indexCount > 0 ? subMesh.indexCount : subMesh.verticesCount;
  return Math.max(0, Math.min(count, (data.indexCount || data.vertexCount) - startOf(subMesh, data)));
}

/** Whether a part of the shape holds the triangles that Babylon would collide with in this submesh. */
export function holdsSubMesh({ parts, data }: Shape, partIndex: number, subMesh: SubMesh): boolean {
  const part = parts[partIndex] as Part | undefined;
  return (
    part?.start === startOf(subMesh, data) &&
    part.count === countOf(subMesh, data) &&
    part.topology === topologyOf(subMesh)
  );
}

/**
 * Meshes as Babylon's collisions see them: at rest, with one part for each submesh, drawn or not. Nearly always that is
 * the shape that picks use, whose tree is then shared.
 */
export class CollisionShapes {
  /** By the shape that picks use. */
  private readonly shapes = new Map<Shape, Shape>();
  private readonly observer: Observer<Shape>;

  constructor(private readonly model: SceneModel) {
    this.observer = model.onShapeReleased.add((drawn) => this.release(drawn));
  }

  /** Null if the mesh is left to Babylon. */
  of(source: MeshSource): Shape | null {
    const attribute = source.mesh.geometry?.getVertexBuffer("position") ?? undefined;
    if (attribute !== source.data?.positionAttribute) this.model.readSource(source);
    if (!source.shape?.data.isReadable) return null;
    return this.shapes.get(source.shape) ?? this.add(source);
  }

  dispose(): void {
    for (const drawn of this.shapes.keys()) this.release(drawn);
    this.model.onShapeReleased.remove(this.observer);
  }

  private add(source: MeshSource): Shape | null {
    if (!source.isCurrent) {
      this.model.readSource(source);
      return this.of(source);
    }
    const drawn = source.shape!;
    const { key, data, pose } = drawn;
    const { subMeshes } = source.mesh;
    let shape = drawn;
    if (pose || !subMeshes.every((subMesh, i) => holdsSubMesh(drawn, i, subMesh))) {
      const parts = subMeshes.map((subMesh, subMeshIndex) => ({
        ...drawn.parts[0],
        subMeshIndex,
        topology: topologyOf(subMesh),
        start: startOf(subMesh, data),
        count: countOf(subMesh, data),
        isFlipped: false,
      }));
      if (!parts.every(({ start, count }) => Number.isInteger(start + count) && start >= 0)) return null;
      shape = Object.assign(new Shape(key, data, parts, null), { users: 1 });
    }
    this.shapes.set(drawn, shape);
    return shape;
  }

  private release(drawn: Shape): void {
    const shape = this.shapes.get(drawn);
    if (!shape || !this.shapes.delete(drawn) || shape === drawn) return;
    shape.users = 0;
    this.model.onShapeReleased.notifyObservers(shape);
  }
}
