import type { QuadList } from "../../accel/quadList.js";
import type { PoseValues, RigTable } from "../../accel/rigTable.js";
import { markedGeometries } from "../../scene/geometryData.js";
import type { Shape } from "../../scene/shape.js";

/** A word for each part, which says how far from the start its indices are; then the indices. */
function listIndices(shape: Shape): Uint32Array {
  const words = new Uint32Array(shape.parts.length + 3 * shape.triangleCount);
  let at = shape.parts.length;
  shape.parts.forEach(({ start }, part) => {
    const { indices, count } = shape.triangles(part);
    words[part] = at;
    if (indices) words.set(indices, at);
    else for (let i = 0; i < 3 * count; i++) words[at + i] = start + i;
    at += 3 * count;
  });
  return words;
}

/** The bones, morph weights and vertices of a shape as one view last saw them. */
export class ShapeHistory implements PoseValues {
  boneMatrices = new Float32Array(0);
  morphs: PoseValues["morphs"] = [];
  /** A `Mover`'s fields of the same names, for the last round. */
  pose: number = 0;
  triangles: number = 0;
  private round: number = -1;
  private version: number = -1;
  private morphVersion: number = -1;
  private dataVersion: number;
  /** Few meshes are ever edited, so these are kept from the first edit on. */
  private edited: Float32Array | null = null;

  /** @param isEdited Whether its vertices have just been edited. */
  constructor(shape: Shape, isEdited: boolean) {
    this.dataVersion = isEdited ? -1 : shape.data.version;
  }

  /**
   * Once in a round, if the shape has changed, adds its earlier pose to the list.
   * @param owner What edited vertices are kept under in the rigs.
   */
  advance(shape: Shape, round: number, list: QuadList, rigs: RigTable, owner: object): void {
    if (round === this.round) return;
    const { data, pose } = shape;
    const morphVersion = pose?.morphVersion ?? 0;
    const isEdited = data.version !== this.dataVersion;
    this.round = round;
    this.pose = 0;
    if (shape.version === this.version || !data.isReadable || markedGeometries.has(data.geometry)) return;

    const { edited } = this;
    if (morphVersion === this.morphVersion && (!isEdited || edited)) {
      const rest = isEdited ? rigs.keep(owner, this, round, () => edited!) : undefined;
      this.triangles = rigs.keep(data, shape.key, 0, () => listIndices(shape));
      if (this.triangles > 0) this.pose = Math.max(0, rigs.writePose(list, shape, this, rest)) / 4;
    }
    this.version = shape.version;
    this.morphVersion = morphVersion;
    this.dataVersion = data.version;
    if (isEdited) this.edited = copy(data.positions, edited);
    if (!pose) return;
    this.boneMatrices = copy(pose.boneMatrices, this.boneMatrices);
    this.morphs = pose.morphs;
  }
}

function copy(values: Float32Array, old: Float32Array | null): Float32Array<ArrayBuffer> {
  const result = old?.length === values.length ? (old as Float32Array<ArrayBuffer>) : new Float32Array(values.length);
  result.set(values);
  return result;
}
