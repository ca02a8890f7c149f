import type { Collider } from "@babylonjs/core/Collisions/collider.js";
import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import { SahTrees } from "../accel/sahTrees.js";
import { listenToCollisions, type CollisionListener, type Leg } from "../babylon/collisionHooks.js";
import type { PickingCore } from "../picking/pickingCore.js";
import { CollisionShapes } from "./collisionShapes.js";
import { MeshCollision } from "./meshCollision.js";
import { Obstacles } from "./obstacles.js";

/** Takes a scene's collisions through the trees. */
export class SceneCollisions implements CollisionListener {
  readonly obstacles: Obstacles;
  private readonly shapes: CollisionShapes;
  private readonly meshCollision: MeshCollision;
  private readonly stopListening: () => void;

  constructor(private readonly core: PickingCore) {
    const { model, trees, scene } = core;
    this.obstacles = new Obstacles(model);
    this.shapes = new CollisionShapes(model);
    this.meshCollision = new MeshCollision(model, trees, this.shapes);
    this.stopListening = listenToCollisions(scene, this);
  }

  meshesNear(leg: Leg): readonly AbstractMesh[] {
    if (!this.refresh()) return this.core.scene.meshes;
    if (leg.isFirst) this.obstacles.update();
    return this.obstacles.meshesNear(leg);
  }

  collide(mesh: AbstractMesh, collider: Collider, toEllipsoid: Matrix): boolean {
    return this.refresh() && this.meshCollision.collide(mesh, collider, toEllipsoid);
  }

  matrixReplaced(node: TransformNode): void {
    if ((node as AbstractMesh).checkCollisions) this.obstacles.touch(node as AbstractMesh);
  }

  /** Builds the trees that picks do not: those of excluded meshes, and of posed ones at rest. */
  async prepareAsync(): Promise<void> {
    if (!this.refresh()) return;
    this.obstacles.update();
    this.obstacles.build();
    const shapes = new Set(this.obstacles.entries.flatMap(({ source }) => this.shapes.of(source) ?? []));
    await SahTrees.of(this.core.trees).prepareAsync([...shapes]);
  }

  dispose(): void {
    this.stopListening();
    this.obstacles.dispose();
    this.shapes.dispose();
  }

  /** False if the model cannot follow this Babylon. */
  private refresh(): boolean {
    const { model } = this.core;
    if (!model.checkSupport()) return false;
    model.refreshSources();
    return true;
  }
}
