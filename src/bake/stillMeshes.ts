import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { tracedFaces } from "../accel/sceneLayout.js";
import { Change, ChangeCursor } from "../scene/changeLog.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { SceneModel } from "../scene/sceneModel.js";

function isTraced(entry: MeshEntry | undefined): entry is MeshEntry {
  return !!entry?.isShown && entry.options.mask !== 0 && !!tracedFaces(entry);
}

function stateOf(entry: MeshEntry | undefined): unknown[] {
  if (!isTraced(entry)) return [];
  const { shape } = entry.source;
  return [entry, shape, shape!.version, entry.thinVersion, ...Array.from(entry.world)];
}

/** The meshes that one try at a bake takes to stay put, and a watch on whether they do. */
export class StillMeshes {
  readonly entries: MeshEntry[];
  private readonly states = new Map<number, { mesh: AbstractMesh; state: unknown[] }>();
  private readonly changes: ChangeCursor;

  constructor(
    private readonly model: SceneModel,
    isStill: (mesh: AbstractMesh) => boolean,
  ) {
    model.refreshGeometry();
    model.refresh();
    this.changes = new ChangeCursor(model.changes, Change.Placement);
    this.changes.skip();
    this.entries = model.entries.filter(isTraced).filter(({ mesh }) => isStill(mesh));
    this.entries.sort((a, b) => a.order - b.order);
    for (const entry of this.entries) this.states.set(entry.slot, { mesh: entry.mesh, state: stateOf(entry) });
  }

  /** Those that are no longer as they were, as of the model's last refresh. */
  takeChanged(): AbstractMesh[] {
    return this.changes.take().flatMap((slot) => {
      const known = this.states.get(slot);
      const now = known && stateOf(this.model.entries[slot]);
      return known?.state.some((value, i) => !Object.is(value, now![i])) ? known.mesh : [];
    });
  }
}
