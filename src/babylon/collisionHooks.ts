// Babylon's collisions loop over the scene's meshes, and then over each mesh's triangles. These hooks shorten the two
// loops and leave all else to Babylon: filters, bounding tests, the response, retries and callbacks.
import type { Collider } from "@babylonjs/core/Collisions/collider.js";
import { DefaultCollisionCoordinator } from "@babylonjs/core/Collisions/collisionCoordinator.pure.js";
import type { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { hasKnownCollider, isStockCollider } from "./collider.js";
import { Patches } from "./patches.js";

/** One straight part of a move, in the space where the body's ellipsoid is the unit sphere. */
export interface Leg {
  position: Vector3;
  velocity: Vector3;
  /** The ellipsoid's radii. */
  radius: Vector3;
  /** Nothing of the app's runs between the first leg and the others. */
  isFirst: boolean;
}

export interface CollisionListener {
  /** All of `scene.meshes` that the body could touch, in that order. */
  meshesNear(leg: Leg): readonly AbstractMesh[];
  /** Tests the mesh's triangles, or returns false to leave them to Babylon. */
  collide(mesh: AbstractMesh, collider: Collider, toEllipsoid: Matrix): boolean;
  /** Its world matrix may be about to become another object. */
  matrixReplaced(node: TransformNode): void;
}

interface Coordinator {
  _scene: Scene;
}

const hooks = new Map<Scene, Hook>();
const patches = new Patches();

function isSupported(): boolean {
  const ofMeshes = ["_checkCollision", "_processCollisionsForSubMeshes", "_collideForSubMesh", "_shouldConvertRHS"];
  return (
    ofMeshes.every((name) => name in AbstractMesh.prototype) &&
    "_collideWithWorld" in DefaultCollisionCoordinator.prototype &&
    hasKnownCollider()
  );
}

/** Returns the function that ends it. A Babylon whose collisions are built otherwise is left alone. */
export function listenToCollisions(scene: Scene, listener: CollisionListener): () => void {
  if (hooks.size === 0 && isSupported()) {
    hookMeshLoop();
    hookTriangleLoop();
    patches.before(TransformNode.prototype, ["freezeWorldMatrix", "resetLocalMatrix"], (node) =>
      hooks.get(node.getScene())?.listener.matrixReplaced(node),
    );
  }
  hooks.set(scene, new Hook(scene, listener));
  return () => {
    hooks.delete(scene);
    if (hooks.size === 0) patches.remove();
  };
}

/** Whether the mesh may collide with other points than those of its geometry. */
export function hasOwnCollisions(mesh: AbstractMesh, source: AbstractMesh): boolean {
  const { prototype } = AbstractMesh;
  return (
    mesh._checkCollision !== prototype._checkCollision ||
    mesh._processCollisionsForSubMeshes !== prototype._processCollisionsForSubMeshes ||
    mesh._collideForSubMesh !== prototype._collideForSubMesh ||
    // `refreshBoundingInfo` leaves a copy of the pose here.
    !!source._internalAbstractMeshDataInfo._positions
  );
}

/** Lists the submeshes whose triangles Babylon would test, in its order. */
export function listSubMeshes(mesh: AbstractMesh, collider: Collider, result: SubMesh[]): number {
  const { data, length } = mesh.getScene().getCollidingSubMeshCandidates(mesh, collider);
  let count = 0;
  for (let i = 0; i < length; i++) {
    const subMesh = data[i];
    if (length > 1 && !subMesh._checkCollision(collider)) continue;
    result[count++] = subMesh;
    // What Babylon kept from a move of its own takes hundreds of bytes for each triangle.
    if (!subMesh._lastColliderWorldVertices) continue;
    subMesh._lastColliderWorldVertices = null;
    subMesh._trianglePlanes = [];
  }
  return count;
}

export function hasReversedFaces(mesh: AbstractMesh): boolean {
  return mesh._shouldConvertRHS();
}

/** One scene's listener, and what stands in for the scene in a coordinator until its first read: that of `meshes`. */
class Hook implements Leg {
  readonly standIn: Scene;
  coordinator!: Coordinator;
  position!: Vector3;
  velocity!: Vector3;
  radius!: Vector3;
  isFirst: boolean = true;

  constructor(
    scene: Scene,
    readonly listener: CollisionListener,
  ) {
    const restore = (): Scene => (this.coordinator._scene = scene);
    // An app's own version of the loop may read anything else.
    const rest = new Proxy(scene, { get: (_, name) => restore()[name as keyof Scene] });
    this.standIn = Object.create(rest, { meshes: { get: () => (restore(), listener.meshesNear(this)) } });
  }
}

function hookMeshLoop(): void {
  patches.wrap<Coordinator, [Vector3, Vector3, Collider, ...unknown[]]>(
    DefaultCollisionCoordinator.prototype as unknown as Coordinator,
    "_collideWithWorld",
    (original) =>
      function (...args) {
        const scene = this._scene;
        const hook = isStockCollider(args[2]) && hooks.get(scene);
        if (!hook) return original.apply(this, args);
        hook.coordinator = this;
        hook.position = args[0];
        hook.velocity = args[1];
        hook.radius = args[2]._radius;
        hook.isFirst = args[2]._retry === 0;
        this._scene = hook.standIn;
        try {
          return original.apply(this, args);
        } finally {
          this._scene = scene;
        }
      },
  );
}

function hookTriangleLoop(): void {
  patches.wrap<AbstractMesh, [Collider, Matrix]>(
    AbstractMesh.prototype,
    "_processCollisionsForSubMeshes",
    (original) =>
      function (collider, toEllipsoid) {
        const isDone =
          isStockCollider(collider) && hooks.get(this.getScene())?.listener.collide(this, collider, toEllipsoid);
        return isDone ? this : original.call(this, collider, toEllipsoid);
      },
  );
}
