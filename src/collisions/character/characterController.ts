import type { MeshPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkOptions, FILTER_OPTIONS, type QueryOptions } from "../../queries/queryOptions.js";
import { checkPoint, SceneWalk } from "../../queries/sceneWalk.js";
import type { ContactInfo } from "../../queries/sweeps.js";
import { Capsule } from "./capsule.js";
import { findRoom, type CharacterScene } from "./placement.js";
import { Platform } from "./platform.js";
import { Walker } from "./walker.js";

/** Options of a `RayTracedCharacterController`. The filters choose what it collides with, as for any spatial query. */
export interface CharacterOptions extends Pick<QueryOptions, "mask" | "predicate" | "includeHidden" | "clipPlanes"> {
  /** Follows the feet. The character does not collide with it or with its descendants. */
  node?: TransformNode;
  /** Where the feet start. By default where the node is, or at the origin. */
  position?: Vector3;
  /** Default (0, 1, 0). */
  up?: Vector3;
  /** Default 1.8. */
  height?: number;
  /** Default a sixth of the height. */
  radius?: number;
  /** Default a sixth of the height. */
  stepHeight?: number;
  /** In radians. Default π/4. */
  maxSlope?: number;
  /** Default 9.81. */
  gravity?: number;
}

const OPTIONS = /* @__PURE__ */ Object.assign({}, FILTER_OPTIONS, {
  node: "object",
  position: "object",
  up: "object",
  height: "number",
  radius: "number",
  stepHeight: "number",
  maxSlope: "number",
  gravity: "number",
});

function checkNumber(field: string, value: number, isInRange: boolean, range: string): void {
  if (!Number.isFinite(value) || !isInRange) fail(field, `must be a finite number${range}, not ${value}`);
}

/**
 * An upright capsule that walks on slopes, climbs steps, slides along walls, stops at ceilings, rides on what moves and
 * gets out of what it starts in. It needs no physics engine and no render loop, and holds nothing to dispose.
 */
export class RayTracedCharacterController {
  /** The feet, in the world. Change it to teleport. */
  position: Vector3;
  /** From the feet to the top of the head. */
  height: number;
  /** At most half of the height. */
  radius: number;
  /** The highest step that it climbs, and that it walks down without falling. */
  stepHeight: number;
  /** The steepest slope that it stands on, in radians. */
  maxSlope: number;
  /** Its acceleration against the up axis, for `update`. */
  gravity: number;
  /** Its speed along the up axis, which `update` keeps. Zero on the ground. */
  verticalSpeed: number = 0;
  /** How it moved in the last `update`, with all that carried or pushed it, per second. */
  readonly velocity: Vector3 = new Vector3();

  private readonly node: TransformNode | null;
  private readonly capsule: Capsule;
  private readonly walker: Walker;
  private platform: Platform | null = null;
  /** Where the last move left the node, in its parent's space. */
  private readonly nodePosition = new Vector3();
  /** How far the ground took it in the last move. */
  private readonly carried = new Vector3();
  /** The horizontal velocity of the ground that it has left. */
  private momentum = new Vector3();
  private isPlaced: boolean = false;
  private isFree: boolean = true;
  private turn: number = 0;

  constructor(
    private readonly rt: CharacterScene,
    options?: CharacterOptions,
  ) {
    checkOptions(options, OPTIONS);
    const { node, position, up, mask, predicate, includeHidden, clipPlanes } = options ?? {};
    if (node && !node.setAbsolutePosition) fail("node", "must be a TransformNode or a mesh");
    const start = position && checkPoint("position", position);
    const axis = up ? checkPoint("up", up).clone() : Vector3.Up();
    if (!(axis.length() > 0)) fail("up", "must have a length");
    const isObstacle: MeshPredicate | undefined = node
      ? (mesh, index) => mesh !== node && !mesh.isDescendantOf(node) && (predicate?.(mesh, index) ?? true)
      : predicate;
    this.capsule = new Capsule(rt, axis.normalize(), { mask, predicate: isObstacle, includeHidden, clipPlanes });
    this.walker = new Walker(this.capsule);
    this.node = node ?? null;
    if (node) this.nodePosition.copyFrom(node.position);
    this.position = new Vector3().copyFrom(start ?? this.readNode() ?? Vector3.ZeroReadOnly);
    this.height = options?.height ?? 1.8;
    this.radius = options?.radius ?? this.height / 6;
    this.stepHeight = options?.stepHeight ?? this.height / 6;
    this.maxSlope = options?.maxSlope ?? Math.PI / 4;
    this.gravity = options?.gravity ?? 9.81;
    this.prepare();
  }

  /** Whether it stands on something. */
  get isGrounded(): boolean {
    return !!this.walker.footing;
  }

  /** Where it touches what it stands on. */
  get ground(): ContactInfo | null {
    return this.walker.footing?.contact ?? null;
  }

  /** Of the surface that it stands on. On the edge of a step, that is the tread's. */
  get groundNormal(): Vector3 | null {
    return this.walker.footing?.normal.clone() ?? null;
  }

  /** How far the ground turned about the up axis in the last move, in radians. Add it to the character's heading. */
  get groundTurn(): number {
    return this.turn;
  }

  /** Whether a ceiling stopped the last move. */
  get hitsCeiling(): boolean {
    return this.walker.hitsCeiling;
  }

  /** Whether the last move found it squeezed, with no way out. */
  get isStuck(): boolean {
    return !this.isFree;
  }

  /** All that it met in the last move, in order. A surface can be listed more than once. */
  get contacts(): readonly ContactInfo[] {
    return this.capsule.contacts;
  }

  /** Leaves the ground at this speed in the next `update`. In the air it does nothing, and returns false. */
  jump(speed: number): boolean {
    checkNumber("speed", speed, speed >= 0, ", zero or more");
    if (this.isGrounded) this.verticalSpeed = speed;
    return this.isGrounded;
  }

  /**
   * Walks for a time, under gravity. Call it in each frame, after moving the platforms.
   * @param velocity In world units a second. Only its horizontal part counts.
   */
  update(velocity: Vector3, seconds: number): void {
    velocity = checkPoint("velocity", velocity);
    checkNumber("seconds", seconds, seconds >= 0, ", zero or more");
    if (seconds === 0) return;
    this.run(() => {
      const { capsule, carried, gravity } = this;
      const { up, feet } = capsule;
      const [start, wasGrounded] = [feet.clone(), this.isGrounded];
      const rise = (this.verticalSpeed - (gravity * seconds) / 2) * seconds;
      this.step(capsule.flatten(velocity).addInPlace(this.momentum).scaleInPlace(seconds).addInPlace(up.scale(rise)));
      feet.subtractToRef(start, this.velocity).scaleInPlace(1 / seconds);
      this.verticalSpeed -= gravity * seconds;
      if (this.isGrounded) return this.stop();
      if (wasGrounded) {
        this.momentum = capsule.flatten(carried).scaleInPlace(1 / seconds);
        this.verticalSpeed += carried.dot(up) / seconds;
      }
      if (this.hitsCeiling) this.verticalSpeed = Math.min(0, this.verticalSpeed);
    });
  }

  /** Moves as far as it can, for an app that works out gravity itself. It keeps to the ground unless the move leads up. */
  move(displacement: Vector3): void {
    displacement = checkPoint("displacement", displacement);
    this.run(() => this.step(displacement));
  }

  /** Checks the settings, and brings the scene's model up to date. */
  private prepare(): void {
    const { height, radius, stepHeight, maxSlope, capsule } = this;
    this.position = checkPoint("position", this.position);
    checkNumber("height", height, height > 0, " above zero");
    checkNumber("radius", radius, radius > 0 && 2 * radius <= height, " above zero and at most half of the height");
    checkNumber("stepHeight", stepHeight, stepHeight >= 0 && stepHeight <= height, " from zero to the height");
    checkNumber("maxSlope", maxSlope, maxSlope >= 0 && maxSlope <= Math.PI / 2, " of radians from 0 to π/2");
    checkNumber("gravity", this.gravity, true, "");
    checkNumber("verticalSpeed", this.verticalSpeed, true, "");
    SceneWalk.begin(this.rt, capsule.filters).end();
    capsule.radius = radius;
    capsule.height = height;
    this.walker.stepHeight = stepHeight;
    this.walker.maxSlope = maxSlope;
  }

  private run(move: () => void): void {
    const { node, capsule, nodePosition } = this;
    if (node && !node.position.equals(nodePosition)) this.position.copyFrom(this.readNode()!);
    this.rt.picker.model.transforms.whileStill(() => {
      this.prepare();
      if (!this.isPlaced || !capsule.feet.equals(this.position)) this.place();
      move();
    });
    this.position.copyFrom(capsule.feet);
    if (node) nodePosition.copyFrom(node.setAbsolutePosition(capsule.feet).position);
  }

  private readNode(): Vector3 | undefined {
    const { node } = this;
    // A world matrix may have less precision.
    return node?.parent ? node.computeWorldMatrix(true).getTranslation() : node?.position;
  }

  private place(): void {
    if (this.isPlaced) this.stop();
    this.platform = this.walker.footing = null;
    this.capsule.feet.copyFrom(this.position);
    findRoom(this.rt, this.capsule);
    this.walker.move(Vector3.ZeroReadOnly);
    this.isPlaced = true;
  }

  private stop(): void {
    this.verticalSpeed = 0;
    this.momentum.setAll(0);
  }

  private step(displacement: Vector3): void {
    const { capsule, walker, carried } = this;
    capsule.contacts = [];
    carried.copyFrom(capsule.feet);
    this.turn = this.platform?.carry() ?? 0;
    capsule.feet.subtractToRef(carried, carried);
    this.isFree = capsule.pushOut();
    walker.move(displacement);
    const { ground } = this;
    this.platform = ground && new Platform(capsule, ground.pickedMesh!, ground.thinInstanceIndex);
  }
}
