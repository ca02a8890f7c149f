import type { BoxProbe } from "../../accel/boxTree.js";
import { BOX_SIZE, emptyBoxes } from "../../math/bounds.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { Shape } from "../../scene/shape.js";
import { Frame } from "../frame.js";
import type { Picker } from "../picker.js";
import { QueryKind } from "../query.js";
import { FILTER_OPTIONS, type QueryOptions } from "../queryOptions.js";
import { SceneTraversal } from "../sceneTraversal.js";
import { LocalVolume, Place, type Volume } from "./volume.js";

/** Orders the boxes of a walk, lowest first, given a box's place in `local`. Infinity skips the box. */
export type Ranking = (place: number, local: LocalVolume, boxes: Float64Array, at: number) => number;

/** Takes a volume through a `BoxTree`. Below a box that is wholly inside, nothing is tested against the volume. */
class VolumeProbe implements BoxProbe {
  entry: number = NaN;
  private readonly local: LocalVolume;
  private untested: number = 0;
  /** The last two boxes that were found inside. The tree tests two siblings, and then descends those that are inside. */
  private readonly insideBoxes = emptyBoxes(2);
  private newest: number = 0;

  constructor(
    readonly search: VolumeWalk,
    private readonly frame: Frame,
    readonly visit: (index: number) => void,
  ) {
    this.local = new LocalVolume(search.volume);
  }

  /** Called before the first box. */
  invertDirection(): void {
    this.untested = this.local.enter(this.frame.matrix);
    this.insideBoxes[0] = this.insideBoxes[BOX_SIZE] = Infinity;
  }

  meets(boxes: Float64Array, at: number): boolean {
    let place = Place.Inside;
    if (!this.isKnownInside(boxes, at) && (place = this.local.placeBox(boxes, at, this.untested)) === Place.Inside) {
      this.newest = BOX_SIZE - this.newest;
      for (let i = 0; i < BOX_SIZE; i++) this.insideBoxes[this.newest + i] = boxes[at + i];
    }
    this.entry = this.search.rankInstances(place, this.local, boxes, at);
    return this.entry <= this.search.tMax;
  }

  isKnownInside(boxes: Float64Array, at: number): boolean {
    const known = this.insideBoxes;
    for (let from = 0; from <= BOX_SIZE; from += BOX_SIZE) {
      let isWithin = 1;
      for (let i = 0; i < 3; i++) {
        isWithin &= +(known[from + i] <= boxes[at + i]) & +(boxes[at + i + 3] <= known[from + i + 3]);
      }
      if (isWithin) return boxes[at] <= boxes[at + 3];
    }
    return false;
  }
}

/** The top level of a selection: the meshes and thin instances whose boxes a volume may touch. */
export abstract class VolumeWalk extends SceneTraversal {
  readonly world = new Frame();
  /** Of the current mesh or thin instance. */
  frame: Frame = this.world;
  /** Whether the top level has found all of that inside the volume. */
  protected isInside: boolean = false;
  /** Whether `visitShape` is shown lines and points too. The `SceneWalk` must have begun with that in mind. */
  protected seesLines: boolean = true;
  private readonly meshFrame = new Frame();
  private readonly thinFrame = new Frame();
  protected readonly worldProbe: VolumeProbe;
  protected readonly meshProbe: VolumeProbe;
  private isMeshInside: boolean = false;

  /** For use during a `SceneWalk`, which has brought the top level up to date. */
  constructor(
    picker: Picker,
    readonly volume: Volume,
    { mask, predicate, includeHidden, clipPlanes }: QueryOptions,
  ) {
    super(picker);
    this.query.reset(QueryKind.Cast, { mask, predicate, includeHidden, clipPlanes }, FILTER_OPTIONS);
    this.isOutermost = picker.depth === 1;
    this.checksAllParts = true;
    this.worldProbe = new VolumeProbe(this, this.world, (slot) => this.visitSlot(slot, true));
    this.meshProbe = new VolumeProbe(this, this.meshFrame, (index) => this.visitThinInstance(index));
  }

  /** Ranks a box of the top level, or one around thin instances. */
  abstract rankInstances(...box: Parameters<Ranking>): number;

  protected abstract override visitShape(shape: Shape): void;

  run(): void {
    this.tMax = Number.MAX_VALUE;
    this.visitScene();
    if (this.seesLines) this.visitUnbounded(this.picker.pickTree.unboundedLines);
  }

  override visitMesh(entry: MeshEntry, isInTree: boolean): void {
    const { boxes } = this.picker.pickTree.tree;
    this.isInside = this.isMeshInside = isInTree && this.worldProbe.isKnownInside(boxes, entry.slot * BOX_SIZE);
    super.visitMesh(entry, isInTree);
  }

  protected override visitInstance(thinIndex: number): void {
    super.visitInstance(thinIndex);
    const { lines } = this.entry!.source;
    if (lines && this.seesLines && this.tMax >= 0) this.visitShape((this.surface.shape = lines));
  }

  protected enterMesh({ source, options, world }: MeshEntry): boolean {
    this.frame = this.meshFrame;
    return (
      !!source.data?.vertexCount &&
      source.data.isReadable &&
      !options.excluded &&
      this.meshFrame.placeInWorld(world, this.world)
    );
  }

  protected enterThinInstance(matrices: Float32Array, index: number): boolean {
    const boxes = this.picker.pickTree.thinTrees.get(this.entry!.slot)?.tree.boxes;
    this.isInside = this.isMeshInside || (!!boxes && this.meshProbe.isKnownInside(boxes, index * BOX_SIZE));
    this.frame = this.thinFrame;
    return this.thinFrame.place(matrices, 16 * index, this.meshFrame);
  }
}
