import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { Shape } from "../../scene/shape.js";
import type { Picker } from "../picker.js";
import { FaceSet, type FaceIds } from "./faceSet.js";
import { FaceWalk, type FaceSearch } from "./faceWalk.js";
import type { SelectionOptions } from "./select.js";
import type { Visibility } from "./visibility.js";
import { Place, type LocalVolume, type Volume } from "./volume.js";

/** A mesh or a thin instance that is selected, or some of its faces. */
export interface SelectedMesh {
  /** A mesh, an `InstancedMesh`, or the host of thin instances. */
  mesh: AbstractMesh;
  /** -1 if the mesh has no thin instances, or at the level of meshes. */
  thinInstanceIndex: number;
  /** At the level of faces, the `faceId` that a pick gives for each, in order within each submesh. Else null. */
  faceIds: Uint32Array | null;
  /** The `subMeshId` of each of those faces. */
  subMeshIds: Uint32Array | null;
}

/** Looks for a face with a part that is left by the clip planes, and is not inside. */
const strayFace: FaceSearch = {
  rank: (place) => (place & Place.Removed || !(place & Place.Astray) ? Infinity : +!(place & Place.Outside)),
  visit: (place) => !(place & Place.Removed) && (place & Place.Astray) !== 0,
};

/** Selects what is in a volume. */
export class SelectionWalk extends FaceWalk {
  private readonly found: { order: number; selected: SelectedMesh }[] = [];
  private readonly faces: FaceSet | null;
  private readonly takesHosts: boolean;
  private readonly whollyInside: boolean;
  private readonly chosenFace: FaceSearch;
  /** What has been found in the current mesh or thin instance. A host that is taken as one keeps these for all. */
  private isTouched: boolean = false;
  private isAstray: boolean = false;
  /** While the thin instances of a host must all be inside, those that the volume misses are visited too. */
  private visitsAll: boolean = false;

  constructor(
    picker: Picker,
    volume: Volume,
    options: SelectionOptions,
    private readonly visibility: Visibility | null,
  ) {
    super(picker, volume, options);
    const faces = (this.faces = options.level === "faces" ? new FaceSet() : null);
    this.takesHosts = options.level === "meshes";
    this.whollyInside = options.whollyInside === true;
    const refused = this.whollyInside ? Place.Missed | Place.Astray : Place.Missed;
    this.chosenFace = {
      rank: (place, local, boxes, at) => this.rankBox(place, local, boxes, at),
      visit: (place, partIndex, index) => {
        if (place & refused || (visibility && !visibility.shows(this.local))) return false;
        faces?.add(partIndex, index);
        return !faces;
      },
      takesAny: !faces && !visibility,
      faces: faces && !visibility ? faces : undefined,
    };
  }

  /** In the order of `scene.meshes`, and then of thin instances. */
  select(): SelectedMesh[] {
    this.run();
    return this.found
      .sort((a, b) => a.order - b.order || a.selected.thinInstanceIndex - b.selected.thinInstanceIndex)
      .map(({ selected }) => selected);
  }

  rankInstances(place: number, local: LocalVolume, boxes: Float64Array, at: number): number {
    return this.visitsAll ? +!(place & Place.Outside) : this.rankBox(place, local, boxes, at);
  }

  override visitMesh(entry: MeshEntry, isInTree: boolean): void {
    if (!this.takesHosts) return super.visitMesh(entry, isInTree);
    this.isTouched = this.isAstray = false;
    this.visitsAll = this.whollyInside;
    super.visitMesh(entry, isInTree);
    this.visitsAll = false;
    this.tMax = Number.MAX_VALUE;
    if (this.isTouched && !this.isAstray) this.keep(-1, null);
  }

  protected override visitInstance(thinIndex: number): void {
    if (!this.takesHosts) this.isTouched = this.isAstray = false;
    super.visitInstance(thinIndex);
    if (this.takesHosts) {
      if (this.whollyInside ? this.isAstray : this.isTouched) this.tMax = -1;
    } else if (this.isTouched && !this.isAstray) {
      this.keep(thinIndex, null);
    }
  }

  protected visitShape(shape: Shape): void {
    const { faces } = this;
    if (faces) {
      faces.enter(shape);
      this.search(shape, this.chosenFace);
      const ids = faces.take();
      if (ids) this.keep(this.surface.thinIndex, ids);
    } else {
      this.isAstray ||= this.whollyInside && !this.isInside && this.search(shape, strayFace);
      this.isTouched ||= !this.isAstray && this.search(shape, this.chosenFace);
    }
  }

  /** Boxes that are wholly inside go first, since one of their faces may settle the search. */
  private rankBox(place: number, local: LocalVolume, boxes: Float64Array, at: number): number {
    if (place & Place.Missed) return Infinity;
    return this.visibility ? this.visibility.rankBox(local, boxes, at) : +(place !== Place.Inside);
  }

  private keep(thinInstanceIndex: number, ids: FaceIds | null): void {
    const { mesh, order } = this.entry!;
    const last = this.found.at(-1)?.selected;
    // A mesh's lines follow its triangles.
    if (ids && last?.mesh === mesh && last.thinInstanceIndex === thinInstanceIndex) {
      last.faceIds = Uint32Array.from([...last.faceIds!, ...ids.faceIds]);
      last.subMeshIds = Uint32Array.from([...last.subMeshIds!, ...ids.subMeshIds]);
      return;
    }
    const selected = { mesh, thinInstanceIndex, faceIds: ids && ids.faceIds, subMeshIds: ids && ids.subMeshIds };
    this.found.push({ order, selected });
  }
}
