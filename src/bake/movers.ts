import type { Animation } from "@babylonjs/core/Animations/animation.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { skeletonOf } from "../scene/deform.js";
import { sourceMeshOf } from "../scene/meshSource.js";

const MOVING_PROPERTIES = ["position", "rotation", "rotationQuaternion", "scaling", "influence"];
/** `PhysicsMotionType.STATIC`. */
const STATIC_BODY = 0;

/** What the physics engines add to a node. */
interface Simulated {
  physicsBody?: { getMotionType(): number } | null;
  physicsImpostor?: { mass: number } | null;
}

/** Exporters often key every node of a file, with the same value throughout. */
function moves(animation: Animation): boolean {
  const keys = animation.getKeys() ?? [];
  const differs = ({ value }: (typeof keys)[number]): boolean => `${value}` !== `${keys[0].value}`;
  return MOVING_PROPERTIES.includes(animation.targetPropertyPath[0]) && keys.some(differs);
}

function listAnimated(scene: Scene): Set<unknown> {
  const grouped = scene.animationGroups.flatMap((group) => group.targetedAnimations);
  const played = scene.animatables.filter((one) => one.getAnimations().some(({ animation }) => moves(animation)));
  return new Set([...played, ...grouped.filter(({ animation }) => moves(animation))].map(({ target }) => target));
}

function isDriven(node: Node): boolean {
  const { billboardMode, physicsBody, physicsImpostor } = node as TransformNode & Simulated;
  const isSimulated = (physicsBody?.getMotionType() ?? STATIC_BODY) !== STATIC_BODY || !!physicsImpostor?.mass;
  return !!billboardMode || isSimulated || /Camera$|^Bone$/.test(node.getClassName());
}

/** Tells the meshes that the scene gives reason to think will move. */
export function createMoverTest(scene: Scene): (mesh: AbstractMesh) => boolean {
  const animated = listAnimated(scene);
  return (mesh) => {
    const source = sourceMeshOf(mesh);
    if (skeletonOf(source) || source.bakedVertexAnimationManager?.isEnabled) return true;
    const morphs = source.morphTargetManager;
    for (let i = 0; morphs && i < morphs.numTargets; i++) if (animated.has(morphs.getTarget(i))) return true;
    for (let node: Node | null = mesh; node; node = node.parent) if (animated.has(node) || isDriven(node)) return true;
    return false;
  };
}
