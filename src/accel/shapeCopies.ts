// Shapes that only a TLAS names. Each keeps the numbering of the parts and triangles of the shape that it stands for.
import type { Flattening } from "../math/flattening.js";
import { copyPoints, type Points } from "../math/points.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { Shape } from "../scene/shape.js";
import type { TriangleList } from "../scene/topology.js";

/** Holds its vertices itself: they are not those of Babylon's buffers. */
export class ShapeCopy extends Shape {
  constructor(readonly original: Shape) {
    super(original.key, original.data, original.parts, null);
  }

  override get vertices(): Points {
    return { positions: this.positions, stride: 3 };
  }
}

/** A shape as it was when this was made. */
export class FrozenShape extends ShapeCopy {
  readonly originalVersion: number;
  private readonly frozenPositions: Float32Array;
  private readonly frozenLists: TriangleList[];

  constructor(original: Shape) {
    super(original);
    this.originalVersion = original.version;
    this.frozenPositions = copyPoints(original.vertices);
    this.frozenLists = original.parts.map((_, partIndex) => {
      const list = original.triangles(partIndex);
      return { ...list, indices: list.indices?.slice() ?? null };
    });
  }

  override get version(): number {
    return 0;
  }

  override get positions(): Float32Array {
    return this.frozenPositions;
  }

  override triangles(partIndex: number): TriangleList {
    return this.frozenLists[partIndex];
  }
}

/** A shape sheared so that the direction which a matrix flattens is one of its axes. */
class ShearedShape extends ShapeCopy {
  private sheared: { version: number; positions: Float32Array } | null = null;

  constructor(
    original: Shape,
    readonly name: string,
    private readonly flattening: Flattening,
  ) {
    super(original);
  }

  override get version(): number {
    return this.original.version;
  }

  override get positions(): Float32Array {
    const { version } = this;
    if (this.sheared?.version === version) return this.sheared.positions;
    const { axis, shear } = this.flattening;
    const positions = copyPoints(this.original.vertices);
    for (let at = 0; at < positions.length; at += 3) {
      positions[at + ((axis + 1) % 3)] += shear[0] * positions[at + axis];
      positions[at + ((axis + 2) % 3)] += shear[1] * positions[at + axis];
    }
    this.sheared = { version, positions };
    return positions;
  }

  override triangles(partIndex: number): TriangleList {
    return this.original.triangles(partIndex);
  }
}

/** Each copy costs a BLAS, about as much as this many triangles on top of its own. */
const COPY_COST = 256;
const MAX_SHEARED_COST = 2 ** 21;

/** The sheared shapes of one TLAS, shared by the instances that are flattened alike. */
export class ShearedShapes {
  private readonly copies = new Map<Shape, Map<string, ShearedShape>>();
  private cost: number = 0;

  constructor(private readonly model: SceneModel) {}

  /** Null if there is no room for another. Pair it with `release`. */
  acquire(shape: Shape, flattening: Flattening): Shape | null {
    const name = `${flattening.axis} ${flattening.shear.join()}`;
    let copy = this.copies.get(shape)?.get(name);
    if (!copy) {
      if (this.cost > MAX_SHEARED_COST || !shape.data.isReadable) return null;
      this.cost += COPY_COST + shape.triangleCount;
      copy = new ShearedShape(shape, name, flattening);
      this.copies.set(shape, (this.copies.get(shape) ?? new Map()).set(name, copy));
    }
    copy.users++;
    return copy;
  }

  release(copy: Shape): void {
    if (--copy.users > 0) return;
    const { original, name } = copy as ShearedShape;
    const siblings = this.copies.get(original)!;
    if (siblings.delete(name) && siblings.size === 0) this.copies.delete(original);
    this.cost -= COPY_COST + copy.triangleCount;
    this.model.onShapeReleased.notifyObservers(copy);
  }
}

const facesOnly = new WeakMap<Shape, Shape>();

/** The shape with its wireframe and point parts left empty. Null if it has no others. */
export function facesOf(shape: Shape): Shape | null {
  const { key, data, parts, pose } = shape;
  if (parts.every((part) => part.hasFaces)) return shape;
  if (!parts.some((part) => part.hasFaces)) return null;
  if (!facesOnly.has(shape)) {
    const emptied = parts.map((part) => (part.hasFaces ? part : { ...part, isIndexed: false, start: 0, count: 0 }));
    facesOnly.set(shape, Object.assign(new Shape(key, data, emptied, pose), { users: 1 }));
  }
  return facesOnly.get(shape)!;
}

/** Lets go of what `facesOf` made of a shape that has been released. */
export function releaseFaces(model: SceneModel, shape: Shape): void {
  const faces = facesOnly.get(shape);
  if (!faces) return;
  facesOnly.delete(shape);
  faces.users = 0;
  model.onShapeReleased.notifyObservers(faces);
}
