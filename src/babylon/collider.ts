// Babylon's own test of a moving unit sphere against a triangle, one triangle at a time.
import { Collider } from "@babylonjs/core/Collisions/collider.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";

/** The private fields of a collider during a move. */
interface ColliderState {
  _basePoint: Vector3;
  _velocity: Vector3;
  _nearestDistanceSquared: number;
}

const stateOf = (collider: Collider): ColliderState => collider as unknown as ColliderState;
const solid = { collisionResponse: true } as AbstractMesh;

/** False for one of the app's that has tests of its own. */
export function isStockCollider({ _collide, _testTriangle }: Collider): boolean {
  return _collide === Collider.prototype._collide && _testTriangle === Collider.prototype._testTriangle;
}

export function startOf(collider: Collider): Vector3 {
  return stateOf(collider)._basePoint;
}

export function velocityOf(collider: Collider): Vector3 {
  return stateOf(collider)._velocity;
}

/** The squared distance to the nearest collision so far. Only a nearer one changes the collider. */
export function nearestOf(collider: Collider): number {
  return collider.collisionFound ? stateOf(collider)._nearestDistanceSquared : Infinity;
}

export class TriangleTest {
  /** In the ellipsoid's space, and in the order in which Babylon would give them. */
  readonly corners = [new Vector3(), new Vector3(), new Vector3()];
  private readonly planes = [new Plane(0, 0, 0, 0)];
  private readonly probe = new Collider();

  /** Takes the move that `measure` tests. */
  follow(collider: Collider): void {
    this.probe._initialize(startOf(collider), velocityOf(collider), 0);
  }

  /** The squared distance to a collision with the triangle, or infinity. */
  measure(isTwoSided: boolean): number {
    const { probe } = this;
    probe.collisionFound = false;
    this.apply(probe, isTwoSided, solid);
    return nearestOf(probe);
  }

  /** Has the collider itself test the triangle. */
  apply(collider: Collider, isTwoSided: boolean, host: AbstractMesh): void {
    const { corners, planes } = this;
    planes[0].copyFromPoints(corners[0], corners[1], corners[2]);
    collider._testTriangle(0, planes, corners[0], corners[1], corners[2], isTwoSided, host);
  }
}

/** Whether this Babylon's collider answers a known case through the members that are used here. */
export function hasKnownCollider(): boolean {
  try {
    const [collider, test] = [new Collider(), new TriangleTest()];
    collider._initialize(new Vector3(0, 3, 0), new Vector3(0, -4, 0), 0);
    test.corners[1].x = test.corners[2].z = 1;
    test.follow(collider);
    return test.measure(true) === 4;
  } catch {
    return false;
  }
}
