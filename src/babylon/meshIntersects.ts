import { IntersectionInfo } from "@babylonjs/core/Collisions/intersectionInfo.js";
import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray, type TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { thicken } from "../math/matrices.js";
import { markWrapper, patches as sharedPatches, sourceBeneath, type Patches } from "./patches.js";
import { listenerOf, noteMeshChange } from "./sceneSignals.js";
import { facedCamera, updateNode } from "./worldMatrices.js";

type Intersects = AbstractMesh["intersects"];

const oldWorld = new Matrix();
/** What `intersects` answers, once others' wrappers have handed that ray down to it. */
const preparedHits = new WeakMap<Ray, PickingInfo>();
/** What Babylon's own `intersects` is to find, beneath an earlier wrapper. */
let dictated: { ray: Ray; hit: PickingInfo; world: Matrix } | null = null;
let greasedIntersects: Intersects | undefined;
let checkedIntersects: Intersects | undefined;
let isCheckedStock = false;

/** Whether the mesh or its class has replaced `intersects`. */
export function hasOwnIntersects(mesh: AbstractMesh): boolean {
  return mesh.intersects !== AbstractMesh.prototype.intersects && mesh.intersects !== greasedIntersects;
}

/** Minifiers keep the names of properties. */
function isStock(intersects: Intersects): boolean {
  return sourceBeneath(intersects).includes("_generatePointsArray");
}

/** Whether other code has wrapped `intersects` for all meshes. */
export function isIntersectsWrapped(): boolean {
  const { intersects } = AbstractMesh.prototype;
  if (intersects !== checkedIntersects) isCheckedStock = isStock((checkedIntersects = intersects));
  return !isCheckedStock;
}

/** Lets those wrappers see a hit, and change it. */
export function passThroughIntersects(
  hit: PickingInfo,
  worldRay: Ray,
  world: Matrix,
  fastCheck?: boolean,
  filter?: TrianglePickingPredicate,
): PickingInfo {
  const { pickedMesh, thinInstanceIndex } = hit;
  const ray = Ray.Transform(worldRay, Matrix.Invert(world));
  preparedHits.set(ray, hit);
  const info = pickedMesh!.intersects(ray, fastCheck, filter, false, world, thinInstanceIndex >= 0);
  return info && Object.assign(info, { thinInstanceIndex });
}

function updateMesh(mesh: AbstractMesh): void {
  if (listenerOf(mesh)) updateNode(mesh, facedCamera(mesh.getScene(), true));
}

/** Stands in for the test of each triangle, which is all that is slow in Babylon's `intersects`. */
function interceptSubMeshes(patches: Patches): void {
  patches.wrap<SubMesh, [Ray]>(
    SubMesh.prototype,
    "intersects",
    (original) =>
      function (...args) {
        if (dictated?.ray !== args[0]) return original.apply(this, args);
        const { ray, hit, world } = dictated;
        if (!hit.hit || hit.subMeshId !== this._id) return null;
        const t = hit.distance / Vector3.TransformNormal(ray.direction, world).length();
        return Object.assign(new IntersectionInfo(hit.bu, hit.bv, t), { faceId: hit.subMeshFaceId });
      },
  );
}

/** @param mayAnswer Whether a traced hit is returned as it is, and not through `original`. */
function answerFor(original: Intersects, mayAnswer: boolean): Intersects {
  return function (this: AbstractMesh, ray, fast, filter, boxOnly, world, skipBounds) {
    // Babylon's loop asks this before it tries thin instances, with bounds that their edits may have left behind.
    const isHostCheck = boxOnly && !!world && this.hasThinInstances;
    const listener = boxOnly && !isHostCheck ? undefined : listenerOf(this);
    if (listener && !world) updateMesh(this);
    // Babylon's free pick functions may have made the ray with an outdated matrix.
    if (listener && world === this.worldMatrixFromCache) {
      oldWorld.copyFrom(world);
      updateMesh(this);
      if (!world.equals(oldWorld)) ray = Ray.Transform(ray, oldWorld.multiply(Matrix.Invert(world)));
    }
    if (isHostCheck) {
      const info = original.call(this, ray, fast, filter, boxOnly, world, skipBounds);
      return (!info.hit && listener?.intersects?.(this, ray, filter, undefined, false)) || info;
    }
    const hit = preparedHits.get(ray) ?? listener?.intersects?.(this, ray, filter, world, skipBounds);
    if (hit && mayAnswer) return hit;
    if (hit) dictated = { ray, hit, world: world ?? this.getWorldMatrix() };
    try {
      // A posed mesh is hit outside Babylon's bounds.
      const info = original.call(this, ray, fast, filter, boxOnly, world, hit?.hit || skipBounds);
      // Babylon tests only the box of strips and points.
      return hit && info?.subMeshId < 0 ? hit : info;
    } finally {
      if (hit) dictated = null;
    }
  };
}

/** Takes over a GreasedLine's own `intersects`. Its class is reached through a mesh, so that other apps need not bundle it. */
export function interceptGreasedLine(mesh: object): void {
  if (!("findAllIntersections" in mesh)) return;
  // A subclass keeps any `intersects` of its own.
  const base = Object.getPrototypeOf(mesh);
  if ("findAllIntersections" in base) return interceptGreasedLine(base);
  sharedPatches.wrap(
    mesh,
    "intersects",
    (original) => (greasedIntersects = answerFor(original as Intersects, true)) as never,
  );
}

/** Has the listener of a mesh's scene answer its `intersects`. */
export function interceptIntersects(patches: Patches): void {
  patches.wrap<Ray, [AbstractMesh, boolean?, TrianglePickingPredicate?, boolean?]>(
    Ray.prototype,
    "intersectsMesh",
    (original) =>
      function (...args) {
        const [mesh, fastCheck, filter, boxOnly] = args;
        updateMesh(mesh);
        // Babylon cannot bring a ray into the space of a flattened mesh.
        if (boxOnly || !listenerOf(mesh) || !thicken(mesh.getWorldMatrix().m, 0)) return original.apply(this, args);
        const info = mesh.getScene().pickWithRay(this, (other) => other === mesh, fastCheck, filter)!;
        return Object.assign(info, { ray: null });
      },
  );
  patches.replace(AbstractMesh.prototype, "intersects", (old) => {
    const original: Intersects = old.value ?? old.get!();
    // An earlier wrapper can only be reached by calling it.
    const mayAnswer = isStock(original);
    if (!mayAnswer) interceptSubMeshes(patches);
    const intersects = answerFor(original, mayAnswer);
    // A setter, to learn of `mesh.intersects = ...`: such a mesh may be hit outside its bounds.
    const propertyFor = (method: Intersects): PropertyDescriptor => ({
      configurable: true,
      get: () => method,
      set(this: AbstractMesh, value: Intersects) {
        old.set?.call(this, value);
        const isMesh = Object.hasOwn(this, "uniqueId");
        const own = { value, writable: true, configurable: true, enumerable: true };
        Object.defineProperty(this, "intersects", isMesh ? own : value === intersects ? property : propertyFor(value));
        if (isMesh) noteMeshChange(this);
      },
    });
    const property = propertyFor(markWrapper(intersects, original));
    return property;
  });
}
