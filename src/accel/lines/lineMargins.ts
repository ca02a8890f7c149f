import type { LinesMesh } from "@babylonjs/core/Meshes/linesMesh.pure.js";
import { Look } from "../../babylon/transformWatcher.js";
import { Change } from "../../scene/changeLog.js";
import type { GeometryData } from "../../scene/geometryData.js";
import { DEFAULT_THRESHOLD, thresholdOf, widthsOf } from "../../scene/lines.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import { MAX_MARGIN } from "../pickTree.js";

const widest = new WeakMap<GeometryData, { widths: number[]; version: number; width: number }>();

/** The farthest that a ray may pass from a mesh's lines and hit one, in the mesh's space. */
export function marginOf(entry: MeshEntry): number {
  const widths = widthsOf(entry.source);
  const margin = Math.abs(thresholdOf(entry) * (widths ? widestOf(entry.source.data!, widths) : 1));
  return margin < MAX_MARGIN ? margin : margin > 0 ? MAX_MARGIN : 0;
}

function widestOf(data: GeometryData, widths: number[]): number {
  let known = widest.get(data);
  if (known?.widths !== widths || known.version !== data.version) {
    // A vertex with no width has a width of one.
    const width = widths.reduce((most, one) => Math.max(most, Math.abs(one ?? 1)), +(widths.length < data.vertexCount));
    widest.set(data, (known = { widths, version: data.version, width }));
  }
  return known.width;
}

/** Meshes whose margin is their own threshold, as flat arrays, and the rest. */
interface PollLists {
  entries: MeshEntry[];
  meshes: LinesMesh[];
  margins: number[];
  others: MeshEntry[];
}

/**
 * The margins that the top level's boxes allow for around lines and points. Setting a threshold gives no signal, so
 * each pick looks at them all: an accessor on each mesh would make drawing them three times as slow.
 */
export class LineMargins {
  private readonly margins = new Map<MeshEntry, number>();
  /** Null until they are needed. */
  private lists: PollLists | null = null;

  constructor(private readonly model: SceneModel) {
    model.onEntryRemoved.add((entry) => this.forget(entry));
    for (const source of model.sources.values()) if (source.lines) model.markEntries(source);
  }

  /** Returns the margin for a mesh's box, which is marked as changed once that no longer holds. */
  follow(entry: MeshEntry): number {
    const margin = marginOf(entry);
    if (this.margins.get(entry) !== margin) this.lists = null;
    this.margins.set(entry, margin);
    return margin;
  }

  poll(): void {
    if (this.margins.size === 0 || !this.model.transforms.takeLook(Look.LineThresholds)) return;
    const { entries, meshes, margins, others } = (this.lists ??= this.makeLists());
    for (let i = findEdit(meshes, margins, 0); i < meshes.length; i = findEdit(meshes, margins, i + 1)) {
      this.check(entries[i]);
    }
    for (const entry of others) this.check(entry);
  }

  private check(entry: MeshEntry): void {
    if (entry.source.lines && marginOf(entry) === this.margins.get(entry)) return;
    this.forget(entry);
    this.model.changes.add(entry.slot, Change.Contents);
  }

  private forget(entry: MeshEntry): void {
    if (this.margins.delete(entry)) this.lists = null;
  }

  private makeLists(): PollLists {
    const lists: PollLists = { entries: [], meshes: [], margins: [], others: [] };
    for (const [entry, margin] of this.margins) {
      const { source } = entry;
      const mesh = entry.mesh as LinesMesh;
      if (source.isExpandedInShader || (mesh !== source.mesh && !("intersectionThreshold" in entry.mesh))) {
        lists.others.push(entry);
        continue;
      }
      lists.entries.push(entry);
      lists.meshes.push(mesh);
      lists.margins.push(margin);
    }
    return lists;
  }
}

/** This loop makes no call, so the compiler keeps its checks of the arrays out of it. */
function findEdit(meshes: readonly LinesMesh[], margins: readonly number[], at: number): number {
  while (at < meshes.length && (meshes[at].intersectionThreshold ?? DEFAULT_THRESHOLD) === margins[at]) at++;
  return at;
}
