// Materials that effects know only by their shaders, and shadow catchers, side by side under one bar. For both engines.
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { LightBlock } from "@babylonjs/core/Materials/Node/Blocks/Dual/lightBlock.js";
import { InputBlock } from "@babylonjs/core/Materials/Node/Blocks/Input/inputBlock.js";
import { MultiplyBlock } from "@babylonjs/core/Materials/Node/Blocks/multiplyBlock.js";
import { PBRMetallicRoughnessBlock } from "@babylonjs/core/Materials/Node/Blocks/PBR/pbrMetallicRoughnessBlock.js";
import { ReflectionBlock } from "@babylonjs/core/Materials/Node/Blocks/PBR/reflectionBlock.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { CellMaterial } from "@babylonjs/materials/cell/cellMaterial.js";
import { FurMaterial } from "@babylonjs/materials/fur/furMaterial.js";
import { GradientMaterial } from "@babylonjs/materials/gradient/gradientMaterial.js";
import { LavaMaterial } from "@babylonjs/materials/lava/lavaMaterial.js";
import { MixMaterial } from "@babylonjs/materials/mix/mixMaterial.js";
import { NormalMaterial } from "@babylonjs/materials/normal/normalMaterial.js";
import { ShadowOnlyMaterial } from "@babylonjs/materials/shadowOnly/shadowOnlyMaterial.js";
import { SimpleMaterial } from "@babylonjs/materials/simple/simpleMaterial.js";
import { TerrainMaterial } from "@babylonjs/materials/terrain/terrainMaterial.js";
import { TriPlanarMaterial } from "@babylonjs/materials/triPlanar/triPlanarMaterial.js";
import { WaterMaterial } from "@babylonjs/materials/water/waterMaterial.js";
import { EnableRayTracing, RayTracedShadowBlock, RayTracedShadowGenerator } from "../../src/pure.js";
import { MaterialLinker } from "../../src/render/composite/materialLinker.js";
import { MaterialPlugin } from "../../src/render/composite/materialPlugin.js";
import { buildNodeMaterial, flat, systemValue } from "./shadowMaterials.js";

/** In pixels. */
export const TILE = { width: 8, height: 16 };

const make =
  (Class, values = (_scene) => ({})) =>
  (scene) =>
    Object.assign(new Class(Class.name, scene), values(scene));
const grey = (scene) => flat(scene, 200, 200, 200, 255);
const textures =
  (...names) =>
  (scene) =>
    Object.fromEntries(names.map((name) => [name, grey(scene)]));
const constant = (value) => Object.assign(new InputBlock("constant"), { value }).output;

function lightBlock(position, normal, light = null) {
  const block = Object.assign(new LightBlock("light"), { light });
  position.connectTo(block.worldPosition);
  normal.connectTo(block.worldNormal);
  systemValue("CameraPosition").connectTo(block.cameraPosition);
  return block;
}

function pbrBlock(position, normal) {
  const block = new PBRMetallicRoughnessBlock("pbr");
  position.connectTo(block.worldPosition);
  normal.connectTo(block.worldNormal);
  systemValue("View").connectTo(block.view);
  systemValue("CameraPosition").connectTo(block.cameraPosition);
  constant(0).connectTo(block.metallic);
  constant(1).connectTo(block.roughness);
  return block;
}

const node = (shade) => (scene, sun) => buildNodeMaterial(scene, (position, normal) => shade(position, normal, sun));

// WaterMaterial names its render targets after the window.
globalThis.name ??= "";

export const RECEIVERS = {
  simple: make(SimpleMaterial),
  blended: make(SimpleMaterial, () => ({ alpha: 0.9 })),
  cell: make(CellMaterial),
  gradient: make(GradientMaterial, () => ({ topColor: Color3.White(), bottomColor: Color3.White() })),
  terrain: make(TerrainMaterial, textures("mixTexture", "diffuseTexture1", "diffuseTexture2", "diffuseTexture3")),
  triPlanar: make(TriPlanarMaterial, (scene) => ({
    diffuseTextureY: grey(scene),
    normalTextureY: flat(scene, 128, 128, 255, 255),
  })),
  mix: make(MixMaterial, textures("mixTexture1", ...[1, 2, 3, 4].map((i) => `diffuseTexture${i}`))),
  normal: make(NormalMaterial),
  fur: make(FurMaterial, () => ({ highLevelFur: false, furLength: 0.01, furColor: Color3.White() })),
  lava: make(LavaMaterial, (scene) => ({
    ...textures("diffuseTexture", "noiseTexture")(scene),
    ...{ speed: 0, lowFrequencySpeed: 0, fogDensity: 0 },
  })),
  water: make(WaterMaterial, (scene) => ({
    ...{ bumpTexture: flat(scene, 128, 128, 255, 255), waveHeight: 0.02 },
    ...{ specularColor: Color3.Gray(), specularPower: 1 },
  })),
  lightBlock: node((position, normal) => lightBlock(position, normal).diffuseOutput),
  pbrBlock: node((position, normal) => pbrBlock(position, normal).lighting),
  shadowOnly: make(ShadowOnlyMaterial, () => ({ alpha: 0.8, shadowColor: new Color3(0.2, 0, 0.5) })),
  ground: make(BackgroundMaterial, () => ({ useRGBColor: false, primaryColor: Color3.White(), shadowLevel: 0.2 })),
  groundShadowOnly: make(BackgroundMaterial, () => ({ shadowOnly: true, primaryColor: Color3.Black() })),
};

export const OTHERS = {
  standard: make(StandardMaterial, () => ({ specularColor: Color3.Black() })),
  pbr: make(PBRMaterial, () => ({ metallic: 0, roughness: 1 })),
  // Babylon binds a block's one light only if the block has no vertex code.
  oneLightsShadow: node(
    (position, normal, sun) =>
      Object.assign(lightBlock(position, normal, sun), { generateOnlyFragmentCode: true }).shadow,
  ),
  underEnvironment: node((position, normal) => {
    const block = pbrBlock(position, normal);
    const reflection = new ReflectionBlock("reflection");
    new InputBlock("position").setAsAttribute("position").output.connectTo(reflection.position);
    systemValue("World").connectTo(reflection.world);
    reflection.reflection.connectTo(block.reflection);
    return block.lighting;
  }),
  ownShadow: node((position, normal, sun) => {
    const [block, product] = [new RayTracedShadowBlock("shadow", sun), new MultiplyBlock("product")];
    position.connectTo(block.worldPosition);
    normal.connectTo(block.worldNormal);
    lightBlock(position, normal).shadow.connectTo(product.left);
    block.shadow.connectTo(product.right);
    return product.output;
  }),
};

/** Seen from above, over white. A bar that is out of sight shades the upper half of each tile. */
export async function createRow(engine, names, prepare = (_scene) => {}) {
  engine.setSize(TILE.width * names.length, TILE.height);
  const scene = new Scene(engine);
  EnableRayTracing(scene, { backend: "cpu" });
  scene.clearColor = new Color4(1, 1, 1, 1);
  const camera = new FreeCamera("camera", new Vector3(0, 20, 0), scene);
  camera.rotation.x = Math.PI / 2;
  const half = 2 * names.length;
  Object.assign(camera, { orthoLeft: -half, orthoRight: half, orthoBottom: -4, orthoTop: 4, maxZ: 100 });
  camera.mode = Camera.ORTHOGRAPHIC_CAMERA;
  const sun = new DirectionalLight("sun", new Vector3(0, -1, 1).normalize(), scene);
  sun.position.set(0, 30, -30);
  const bar = CreateBox("bar", { width: 400, height: 0.01, depth: 8 }, scene);
  bar.position.set(0, 14, -10);
  bar.material = new SimpleMaterial("bar", scene);
  prepare(scene);
  const tiles = {};
  for (const [i, name] of names.entries()) {
    const tile = (tiles[name] = CreateGround(name, { width: 4, height: 14 }, scene));
    tile.position.x = 4 * i + 2 - half;
    tile.receiveShadows = true;
    tile.material = await (RECEIVERS[name] ?? OTHERS[name])(scene, sun);
  }
  return { scene, sun, bar, tiles };
}

/** For each tile, the green in its shaded half and in its open half. */
export function readRow({ data, width }, names) {
  const green = (i, y) => data[4 * (y * width + TILE.width * (i + 0.5)) + 1];
  return Object.fromEntries(names.map((name, i) => [name, [3, 13].map((y) => green(i, y))]));
}

/** Returns the row with a shadow map and with traced shadows, both a quarter as bright as the light. */
export async function drawBothWays(engine, names, draw) {
  const { scene, sun, bar } = await createRow(engine, names);
  Object.assign(sun, { shadowMinZ: 1, shadowMaxZ: 80 });
  const map = new ShadowGenerator(256, sun).addShadowCaster(bar).setDarkness(0.25);
  const mapped = readRow(await draw(scene, "mapped"), names);
  map.dispose();
  new RayTracedShadowGenerator(sun, { darkness: 0.25 });
  const traced = readRow(await draw(scene, "traced"), names);
  scene.dispose();
  return { mapped, traced };
}

/** Puts a made-up effect's code into the scene's materials, with no tracing behind it. */
export function addToMaterials(scene, effect, pass = "screen") {
  const host = { scene, views: { passKind: () => pass }, active: [effect], traced: {}, reconfigure() {} };
  return new MaterialPlugin({ ...host, linker: new MaterialLinker(null) });
}

/** The row under an effect that gives every surface the same light, with no rays. */
export async function drawWithBounce(engine, draw) {
  const names = ["standard", "simple", "lightBlock", "pbr", "underEnvironment"];
  const { scene, sun } = await createRow(engine, names);
  sun.intensity = 0.3;
  const code = { irradiance: "vec4(0.2, 0.2, 0.2, 0.5)", radiance: "vec4(0.5, 0.5, 0.5, 0.5)" };
  const effect = {
    materialCode: ({ family }) => (family === "pbr" ? code : { irradiance: code.irradiance }),
    bindMaterial: (shader) => shader.setFloat4("rtIllumination", 1, 0, 0, 0),
  };
  const plugin = addToMaterials(scene, effect);
  const row = readRow(await draw(scene), names);
  plugin.dispose();
  scene.dispose();
  return row;
}
