import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { RayFlags } from "../../dxr/enums.js";
import { SahTrees } from "../../accel/sahTrees.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { findRoom, SPHERE, type Room, type RoomHit } from "./room.js";

/** While the camera or the scene keeps moving, it looks once in this many frames. */
const PERIOD = 10;
/** Indoors a look takes more rays, and what moves there is seldom a wall. */
const INDOOR_EDIT_PERIOD = 30;
/** The share of a room's shortest side that the camera may move before it looks again. */
const STRIDE = 0.1;
const UNSEEN = { version: -1, forward: Vector3.Zero(), frameId: -Infinity, stride: 0 };
/** Rays wait for the tree of a larger mesh, since building or scanning it would stall the frame. */
const MAX_SCANNED_TRIANGLES = 16_384;

/** Keeps track of the room that the camera is in, or looks into. Its rays run on the CPU, so they answer at once. */
export class RoomScout {
  private readonly eye = new Vector3();
  private last = UNSEEN;

  constructor(private readonly runner: EffectRunner) {}

  /** Makes the next call of `look` look. */
  reset(): void {
    this.last = UNSEEN;
  }

  /** Casts that build most of the trees which the first look would stall on. */
  *listFirstCasts(camera: Camera): Generator<() => unknown> {
    const eye = this.eye.copyFrom(camera.getWorldMatrix().getTranslation());
    const forward = camera.getDirection(Vector3.Forward(camera.getScene().useRightHandedSystem)).normalize();
    if (!Number.isFinite(eye.length() + forward.length())) return;
    const origins = [eye];
    yield () => {
      const target = this.cast(eye, forward, RayFlags.CullBackFacingTriangles);
      if (target) origins.push(Vector3.Lerp(eye, target.point, 0.99));
    };
    for (const origin of origins) for (const direction of SPHERE) yield () => this.cast(origin, direction);
    for (const origin of origins) yield () => findRoom(this.cast, origin);
  }

  /** Null if there is no room, and undefined if it was not time to look. */
  look(camera: Camera): Room | null | undefined {
    const { scene, traced, rt, governor } = this.runner;
    const { eye, last } = this;
    const forward = camera.getDirection(Vector3.Forward(scene.useRightHandedSystem)).normalize();
    const isIndoors = last.stride > 0;
    const version = traced.tables.geometryVersion + rt.core.trees.revision;
    const hasMoved =
      !(Vector3.Distance(camera.globalPosition, eye) <= last.stride) || (!isIndoors && !forward.equals(last.forward));
    const period = governor.demand ? 0 : hasMoved || !isIndoors ? PERIOD : INDOOR_EDIT_PERIOD;
    if ((!hasMoved && version === last.version) || scene.getFrameId() - last.frameId < period) return undefined;
    eye.copyFrom(camera.globalPosition);
    if (!Number.isFinite(eye.length() + forward.length())) return null;
    const room = findRoom(this.cast, eye);
    this.last = { version, forward, frameId: scene.getFrameId(), stride: room ? STRIDE * Math.min(...room.sides) : 0 };
    // Through a door, or through a wall whose back is culled.
    const target = room ? null : this.cast(eye, forward, RayFlags.CullBackFacingTriangles);
    return target ? findRoom(this.cast, Vector3.Lerp(eye, target.point, 0.99)) : room;
  }

  private readonly cast = (origin: Vector3, direction: Vector3, flags = RayFlags.None): RoomHit | null => {
    const hit = this.runner.rt.castRay(new Ray(origin, direction), { flags, predicate: this.canBeWall });
    if (!hit.hit) return null;
    // A flattened mesh may have no normal.
    const normal = hit.getNormal(true, false);
    return { point: hit.pickedPoint!, normal: normal && normal.length() > 0.5 ? normal : direction };
  };

  private readonly canBeWall = (mesh: AbstractMesh): boolean => {
    const { traced, rt } = this.runner;
    const parts = traced.tables.groups.partsOfMesh.get((mesh as InstancedMesh).sourceMesh ?? (mesh as Mesh));
    const shape = parts?.find(({ blocksLight }) => blocksLight)?.shape;
    // A character would have to be posed on the CPU.
    if (!shape || shape.pose) return false;
    if (shape.triangleCount <= MAX_SCANNED_TRIANGLES || !SahTrees.of(rt.core.trees).needsWorker(shape)) return true;
    // Only a mesh around the camera is worth a tree. If the build fails, there is merely no room.
    if (mesh.getBoundingInfo().intersectsPoint(this.eye))
      SahTrees.of(rt.core.trees)
        .improve(shape)
        .catch(() => {});
    return false;
  };
}
