// Flat, unlit scenes, in which Babylon's own picture is the truth about a traced one.
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import {
  backbufferColorTextureHandle,
  backbufferDepthStencilTextureHandle,
} from "@babylonjs/core/FrameGraph/frameGraphTypes.js";
import { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import { FrameGraphClearTextureTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/clearTextureTask.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateLineSystem } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import "@babylonjs/core/Particles/particleSystemComponent.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import "@babylonjs/core/Sprites/spriteSceneComponent.js";
import { EnableRayTracing, FrameGraphRayTracingTask } from "../../src/pure.js";
import { lambert } from "./props.js";

export const [RED, GREEN, BLUE] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** An unlit card that faces the camera, which looks along z. */
export function addCard(scene, color, [x, y, z], [width, height] = [1, 1], values = {}) {
  const card = CreatePlane("card", { width, height }, scene);
  card.position.set(x, y, z);
  return Object.assign(card, { material: lambert(scene, color, { unlit: true, ...values }) });
}

const white = (scene) => RawTexture.CreateRGBATexture(new Uint8Array(4).fill(255), 1, 1, scene);

/** Each fills a unit square with green, and is something that rays do not see. */
export const UNSEEN = {
  lines(scene, [x, y, z]) {
    const ends = (i) => [-0.5, 0.5].map((side) => new Vector3(x + side, y - 0.5 + (i + 0.5) / 64, z));
    const lines = CreateLineSystem("lines", { lines: Array.from({ length: 64 }, (_, i) => ends(i)) }, scene);
    return Object.assign(lines, { color: Color3.Green() });
  },
  sprite(scene, position) {
    const manager = Object.assign(new SpriteManager("sprites", "", 1, 1, scene), { texture: white(scene) });
    Object.assign(new Sprite("sprite", manager), { color: new Color4(0, 1, 0, 1) }).position.fromArray(position);
    return manager;
  },
  particle(scene, position) {
    const system = new ParticleSystem("particles", 1, scene);
    const color = new Color4(0, 1, 0, 1);
    Object.assign(system, { particleTexture: white(scene), emitter: Vector3.FromArray(position), manualEmitCount: 1 });
    Object.assign(system, { color1: color, color2: color, colorDead: color, minLifeTime: 1e6, maxLifeTime: 1e6 });
    Object.assign(system, { minEmitPower: 0, maxEmitPower: 0, minEmitBox: Vector3.Zero(), maxEmitBox: Vector3.Zero() });
    system.start();
    return system;
  },
  glow: (scene, position) => addCard(scene, GREEN, position, [1, 1], { alpha: 0.999, alphaMode: Constants.ALPHA_ADD }),
  masked(scene, position) {
    const card = addCard(scene, GREEN, position);
    EnableRayTracing(scene).setMeshOptions(card, { mask: 0 });
    return card;
  },
};

/** Has the camera see `columns` by `rows` unit squares, the first of them around the origin. */
export function frameSquares({ activeCamera: camera }, columns, rows) {
  camera.position.set(0, 0, -5);
  camera.setTarget(Vector3.Zero());
  const bounds = { orthoLeft: -0.5, orthoRight: columns - 0.5, orthoBottom: -0.5, orthoTop: rows - 0.5 };
  Object.assign(camera, { mode: Camera.ORTHOGRAPHIC_CAMERA, maxZ: 20, ...bounds });
}

/** The part of the picture well inside a square, for `meanColor`. */
export const squareAt = (x, y, columns, rows) => [
  (x + 0.25) / columns,
  (rows - y - 0.75) / rows,
  (x + 0.74) / columns,
  (rows - y - 0.26) / rows,
];

/** Has the scene draw to the canvas, with its own image processing. */
export function onCanvas(scene, width, height) {
  scene.getEngine().setSize(width, height);
  scene.activeCamera.outputRenderTarget = null;
  scene.imageProcessingConfiguration.applyByPostProcess = false;
  return scene;
}

export async function useFrameGraph(scene) {
  const graph = new FrameGraph(scene);
  const clear = Object.assign(new FrameGraphClearTextureTask("clear", graph), {
    targetTexture: backbufferColorTextureHandle,
    depthTexture: backbufferDepthStencilTextureHandle,
    color: scene.clearColor,
    clearDepth: true,
  });
  const draw = Object.assign(new FrameGraphObjectRendererTask("draw", graph, scene), {
    targetTexture: clear.outputTexture,
    depthTexture: clear.outputDepthTexture,
    objectList: { meshes: scene.meshes, particleSystems: scene.particleSystems },
    camera: scene.activeCamera,
  });
  for (const task of [clear, new FrameGraphRayTracingTask("rays", graph, draw), draw]) graph.addTask(task);
  scene.frameGraph = graph;
  await graph.buildAsync();
}
