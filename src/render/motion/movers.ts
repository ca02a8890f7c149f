import type { Placement } from "../../accel/placement.js";
import { QuadList } from "../../accel/quadList.js";
import type { RigTable } from "../../accel/rigTable.js";
import type { SceneLayout } from "../../accel/sceneLayout.js";
import { thinMatricesOf } from "../../babylon/thinInstances.js";
import { BOX_SIZE, clearBox, includeBox, transformBox } from "../../math/bounds.js";
import { concatenate, type Numbers } from "../../math/matrices.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import { markedGeometries } from "../../scene/geometryData.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { Shape } from "../../scene/shape.js";
import { recordOf } from "../../shader/records.js";
import motion from "./motion.wgsl";
import { ShapeHistory } from "./shapeHistory.js";
import { ThinHistory } from "./thinHistory.js";

const MOVER = recordOf(motion, "Mover");
const [FIRST_INSTANCE, INSTANCE_COUNT, POSE, TRIANGLES] = ["firstInstance", "instanceCount", "pose", "triangles"].map(
  (name) => MOVER.fields[name].offset,
);
const ROWS_WORDS = 12;
/** More movers than this are taken to be everywhere: a box around them would cost more than it saved. */
const MAX_BOUNDED = 64;
const EVERYWHERE = Float64Array.of(-1e30, -1e30, -1e30, 1e30, 1e30, 1e30);

/** What is kept of each slot, after its world matrix. */
enum Seen {
  /** One more than the entry's order, or 0 if none was shown. */
  Id = 16,
  ShapeVersion,
  Size,
}

const before = new Float64Array(16);
const now = new Float64Array(16);
const box = new Float64Array(BOX_SIZE);

/** The fields of the kernel's `Settings` that say where the movers are. */
export type MoverSettings = Record<"base" | "index" | "firstGroup" | "groupCount", number> &
  Record<"low" | "high", number[]>;

/** Three rows of four. Subtracting in doubles keeps a small step exact, however far from the origin it is taken. */
function writeDifference(from: Numbers, fromAt: number, to: Numbers, floats: Float32Array, at: number): boolean {
  let isChanged = false;
  for (let row = 0; row < 3; row++) {
    for (let i = row; i < 16; i += 4) {
      const difference = from[fromAt + i] - to[i];
      floats[at++] = difference;
      if (difference !== 0) isChanged = true;
    }
  }
  return isChanged;
}

/** The meshes as one view last saw them, and the records of those that have moved since. */
export class Movers {
  private readonly changes: ChangeCursor;
  private readonly list = new QuadList();
  private readonly shapes = new WeakMap<Shape, ShapeHistory>();
  private readonly thins = new WeakMap<MeshEntry, ThinHistory>();
  /** The first hit group of each mover, and the quad of its record. */
  private readonly found: number[] = [];
  private readonly bounds = new Float64Array(BOX_SIZE);
  private seen = new Float64Array(0);
  private round: number = 0;

  constructor(
    private readonly model: SceneModel,
    private readonly rigs: RigTable,
  ) {
    this.changes = new ChangeCursor(model.changes, Change.Placement);
  }

  /** Uploads what has moved since the last call. Null if nothing has. */
  update(layout: SceneLayout): MoverSettings | null {
    const { changes, list, found, rigs } = this;
    const { entries } = this.model;
    rigs.release(this);
    const count = changes.read();
    if (count === 0) return null;
    if (this.seen.length < Seen.Size * entries.length) {
      const seen = new Float64Array(Seen.Size * Math.ceil(1.25 * entries.length));
      seen.set(this.seen);
      this.seen = seen;
    }
    this.round++;
    list.length = found.length = 0;
    // No record is at 0.
    list.extend(4);
    clearBox(this.bounds, 0);
    for (let i = 0; i < count; i++) this.follow(changes.slots[i], layout.placementOf(changes.slots[i]));
    if (found.length === 0) return null;

    let [firstGroup, lastGroup] = [Infinity, 0];
    for (let i = 0; i < found.length; i += 2) {
      firstGroup = Math.min(firstGroup, found[i]);
      lastGroup = Math.max(lastGroup, found[i]);
    }
    const groupCount = lastGroup + 1 - firstGroup;
    const index = list.extend(groupCount);
    const words = list.words.fill(0, index, list.length);
    for (let i = 0; i < found.length; i += 2) words[index + found[i] - firstGroup] = found[i + 1];
    const start = rigs.keep(this, "movers", this.round, () => list.used);
    const bounds = found.length > 2 * MAX_BOUNDED ? EVERYWHERE : this.bounds;
    const [low, high] = [0, 3].map((at) => layout.anchor.map((origin, axis) => bounds[at + axis] - origin));
    return start > 0 ? { base: start / 4, index: index / 4, firstGroup, groupCount, low, high } : null;
  }

  dispose(): void {
    this.rigs.release(this);
  }

  private follow(slot: number, placement: Placement | undefined): void {
    const { seen, list } = this;
    const entry = this.model.entries[slot];
    const at = Seen.Size * slot;
    const seenId = seen[at + Seen.Id];
    const shape = placement?.faces ?? entry?.source.shape;
    // A placement spares a look at the mesh.
    const isShown = entry && shape && (placement ? placement.mask !== 0 : entry.isShown);
    seen[at + Seen.Id] = isShown ? entry.order + 1 : 0;
    if (!isShown) return;

    const world = this.model.transforms.worlds[slot];
    const wasSeen = seenId === seen[at + Seen.Id];
    const history = this.followShape(shape, wasSeen ? seen[at + Seen.ShapeVersion] : -1);
    const record = list.extend(MOVER.words + ROWS_WORDS);
    const { words, floats } = list;
    const isMoved = wasSeen && writeDifference(seen, at, world, floats, record + MOVER.words);
    words[record + FIRST_INSTANCE] = 0;
    words[record + INSTANCE_COUNT] = +isMoved;
    words[record + POSE] = history?.pose ?? 0;
    words[record + TRIANGLES] = history?.triangles ?? 0;
    const hasMoved = placement?.isThin ? this.followThin(entry, record, wasSeen, isMoved) : isMoved;
    // A merged mesh has kept its place, or it would have left its cluster.
    if (wasSeen && (hasMoved || history?.pose) && placement && !placement.cluster) {
      if (this.found.push(placement.firstHitGroup, record / 4) <= 2 * MAX_BOUNDED) this.bound(placement);
    } else list.length = record;
    for (let i = 0; i < 16; i++) seen[at + i] = world[i];
    seen[at + Seen.ShapeVersion] = shape.version;
  }

  private bound({ entry, faces, isThin }: Placement): void {
    if (isThin || !faces.data.isReadable || markedGeometries.has(faces.data.geometry)) box.set(EVERYWHERE);
    else transformBox(faces.bounds, 0, entry.world, 0, box, 0);
    includeBox(this.bounds, 0, box, 0);
  }

  /** @param seenVersion -1 for a mesh that is new. */
  private followShape(shape: Shape, seenVersion: number): ShapeHistory | undefined {
    if (shape.version === seenVersion && !shape.pose) return undefined;
    let history = this.shapes.get(shape);
    if (!history && (shape.pose || seenVersion >= 0)) {
      this.shapes.set(shape, (history = new ShapeHistory(shape, !shape.pose)));
    }
    history?.advance(shape, this.round, this.list, this.rigs, this);
    return history;
  }

  /** Puts the rows of a range of thin instances in place of their host's. Returns whether there are any. */
  private followThin(entry: MeshEntry, record: number, wasSeen: boolean, isHostMoved: boolean): boolean {
    const { list } = this;
    const matrices = thinMatricesOf(entry.mesh) ?? new Float32Array(0);
    let history = wasSeen ? this.thins.get(entry) : undefined;
    const isKnown = history !== undefined;
    if (!history) this.thins.set(entry, (history = new ThinHistory(entry, matrices)));
    const [firstEdit, endEdit] = history.findEdits(entry, matrices);
    const isWhole = isHostMoved && isKnown;
    const first = isWhole ? 0 : firstEdit;
    const end = Math.min(isWhole ? Infinity : endEdit, history.count, matrices.length / 16);
    const count = Math.max(0, end - first);
    list.length = record + MOVER.words;
    const rows = list.extend(ROWS_WORDS * count);
    const { words, floats } = list;
    const { world } = entry;
    const seenWorld = this.seen.subarray(Seen.Size * entry.slot);
    const seenMatrices = history.matrices ?? matrices;
    for (let i = first; i < end; i++) {
      concatenate(seenMatrices, 16 * i, seenWorld, before);
      writeDifference(before, 0, concatenate(matrices, 16 * i, world, now), floats, rows + ROWS_WORDS * (i - first));
    }
    words[record + FIRST_INSTANCE] = first;
    words[record + INSTANCE_COUNT] = count;
    history.catchUp(entry, matrices, firstEdit, endEdit);
    return count > 0;
  }
}
