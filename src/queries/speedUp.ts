// What makes many queries quick, and a first pick can do without.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { enableBoxNodes } from "../accel/boxNodes.js";
import { Braider } from "../accel/braid/braider.js";
import { LineMargins } from "../accel/lines/lineMargins.js";
import { LocalRay } from "../accel/localRay.js";
import { Placer } from "../accel/placer.js";
import { enableWriteCounts } from "../babylon/frozenMatrices.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { enablePoseBounds } from "../scene/poseBounds.js";
import { enableThinEdits } from "../scene/thinEdits.js";
import { BraidSearch } from "./braid/braidSearch.js";
import { LineTracer } from "./lines/lineTracer.js";
import type { Picker } from "./picker.js";
import { nearMissRoom } from "./shapeSearch.js";

/** From now on the picker's queries get BVHs of meshes and of lines, and a braid, and do not poll many frozen matrices. */
export function speedUp(picker: Picker): Braider {
  const { pickTree } = picker;
  enableBoxNodes();
  enablePoseBounds();
  enableThinEdits();
  enableWriteCounts();
  pickTree.placer ??= new Placer(pickTree);
  pickTree.lineMargins ??= new LineMargins(pickTree.model);
  LineTracer.of(picker);
  if (!pickTree.braider) picker.searches[0] = new BraidSearch(picker, true);
  return (pickTree.braider ??= new Braider(pickTree, picker.trees, roomOf));
}

function roomOf({ world, source }: MeshEntry): number {
  const ray = new LocalRay();
  ray.set(Vector3.ZeroReadOnly, Vector3.ZeroReadOnly);
  ray.enter(ray, world, 0);
  return nearMissRoom(source.shape!.bounds, ray);
}
