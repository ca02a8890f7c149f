// Lights' textures, units and parents in rays, against Babylon's picture.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { LoadIESData } from "@babylonjs/core/Lights/IES/iesLoader.js";
import { Light } from "@babylonjs/core/Lights/light.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { ToHalfFloat } from "@babylonjs/core/Misc/textureTools.js";
import { expect, it } from "vitest";
import { PathTracer } from "../../src/pure.js";
import { drawLinear, lambert, meanColor, relativeError, shrink, traceTo } from "../effects/lightingRig.js";
import { addGround, useStage, within } from "../effects/lightingStage.js";
import { createAreaLight } from "../effects/shadowMaterials.js";
import { matte } from "../effects/shadowRig.js";

const { stage } = useStage();
const VIEW = { width: 48, height: 32 };

/** A bright core, a dark ring and wings that reach far beyond the spots' cones. */
const IES = `IESNA:LM-63-2002
TILT=NONE
1 1000 1 8 1 1 2 0 0 0
1 1 10
0 10 20 30 45 60 90 180
0
900 700 30 300 1000 400 2 0
`;

function profile(scene) {
  const { width, data } = LoadIESData(new TextEncoder().encode(IES));
  // A default device cannot filter the floats of Babylon's own loader.
  const halves = Uint16Array.from(data.subarray(0, width), ToHalfFloat);
  return RawTexture.CreateRTexture(halves, width, 1, scene, false, false, 2, Constants.TEXTURETYPE_HALF_FLOAT);
}

function slide(scene) {
  const texels = [255, 0, 0, 255, 0, 255, 0, 255, 90, 90, 255, 255, 128, 128, 128, 255, 0, 0, 0, 255, 255, 255, 0, 255];
  return RawTexture.CreateRGBATexture(Uint8Array.from(texels), 3, 2, scene, false);
}

function addSpot(scene, angle, values) {
  const spot = new SpotLight("spot", new Vector3(-0.5, 2, 0), new Vector3(0.2, -1, 0.1), angle, 2, scene);
  return Object.assign(spot, { range: 9 }, values);
}

function mount(scene) {
  const [position, rotation, scaling] = [
    [0.4, 0.2, 0.3],
    [0.1, 0.8, -0.2],
    [-1.5, 1.2, 0.7],
  ].map((values) => Vector3.FromArray(values));
  return Object.assign(new TransformNode("mount", scene), { position, rotation, scaling });
}

/** The difference between Babylon's picture and the path tracer's. */
async function errorOf(scene, samples = 8) {
  await scene.whenReadyAsync();
  const drawn = await drawLinear(scene);
  const tracer = new PathTracer(scene, { maxBounces: 1 });
  const traced = await traceTo(tracer, samples);
  tracer.dispose();
  return relativeError(shrink(traced, 4), shrink(drawn, 4));
}

it("projects a spot's picture as Babylon does, on PBR and standard materials, and after an edit", async () => {
  const scene = stage(VIEW);
  const ground = addGround(scene, lambert(scene, 0.8));
  const projectionTexture = Object.assign(slide(scene), { uScale: 2, wrapU: 1, uOffset: 0.3, coordinatesIndex: 1 });
  const spot = addSpot(scene, 2, { projectionTexture, parent: mount(scene), intensity: 8 });
  expect(await errorOf(scene)).toBeLessThan(0.03);
  ground.material = matte(scene);
  Object.assign(spot, { projectionTextureUpDirection: new Vector3(1, 0, 1), intensity: 1 });
  projectionTexture.update(new Uint8Array(24).map((_, i) => (i * 97) % 256));
  expect(await errorOf(scene)).toBeLessThan(0.03);
});

it("shapes a spot by its IES profile, beyond its cone but on a standard material", async () => {
  const scene = stage(VIEW);
  const ground = addGround(scene, lambert(scene, 0.8));
  const spot = addSpot(scene, 1.4, { iesProfileTexture: profile(scene), intensity: 8 });
  expect(await errorOf(scene)).toBeLessThan(0.02);
  spot.projectionTexture = slide(scene);
  expect(await errorOf(scene)).toBeLessThan(0.02);
  Object.assign(spot, { projectionTexture: null, intensity: 1 });
  ground.material = matte(scene);
  // The cone's edge is sharp, and Babylon's picture is not antialiased.
  expect(await errorOf(scene)).toBeLessThan(0.1);
});

it("finds the light of a profile outside the cone, among many lamps", async () => {
  const scene = stage({ fov: 0.1 });
  addGround(scene, lambert(scene, 0.8));
  addSpot(scene, 0.2, { iesProfileTexture: profile(scene), intensity: 8, position: new Vector3(-2.5, 2, 0) });
  await scene.whenReadyAsync();
  const alone = meanColor(await drawLinear(scene));
  for (let i = 0; i < 40; i++) addSpot(scene, 0.2, { position: new Vector3(5 + (i % 8), 2, i >> 3) });
  expect(alone[0]).toBeGreaterThan(0.05);
  expect(meanColor(await traceTo(new PathTracer(scene, { maxBounces: 1 }), 128))).toEqual(within(alone, 0.03));
});

it("gives a rectangle the colours of its emission texture, on the sides where Babylon has them", async () => {
  const scene = stage({ eye: [0, 5, -0.01], width: 12, height: 12, fov: 0.4 });
  addGround(scene, lambert(scene, 1));
  const light = Object.assign(createAreaLight(scene, new Vector3(0, 1, 0)), { width: 3, height: 3, intensity: 1 });
  await scene.whenReadyAsync();
  const [plain] = meanColor(await drawLinear(scene));
  // Red fills one half and green another. Blue is grey, inside the border that Babylon's tools add.
  const byteAt = (x, y) => [255 * (x >> 4), 255 * (y >> 4), Math.min(x, y, 31 - x, 31 - y) < 3 ? 255 : 102, 255];
  const bytes = new Uint8Array(4 * 32 * 32).map((_, i) => byteAt((i >> 2) % 32, i >> 7)[i % 4]);
  light.emissionTexture = RawTexture.CreateRGBATexture(bytes, 32, 32, scene, false);
  scene.markAllMaterialsAsDirty(Constants.MATERIAL_AllDirtyFlag);
  await scene.whenReadyAsync();
  const drawn = await drawLinear(scene);
  const traced = await traceTo(new PathTracer(scene, { maxBounces: 1 }), 128);
  expect(meanColor(traced)).toEqual(within([plain / 2, plain / 2, 0.4 * plain], 0.03));
  // Babylon takes the texel that faces a point for the whole integral, so only the sides can be compared.
  const sides = (image) =>
    [0, 0.5].flatMap((x) =>
      [0, 0.5].map((y) => meanColor(image, [x, y, x + 0.5, y + 0.5]).map((value) => Math.sign(value - plain / 2))),
    );
  expect(sides(traced)).toEqual(sides(drawn));
});

it("gives lights Babylon's strength in every intensity mode, under a mirrored parent and on a bone", async () => {
  const scene = stage(VIEW);
  addGround(scene, lambert(scene, 0.8));
  const point = new PointLight("point", new Vector3(0.5, 2, 0), scene);
  Object.assign(point, { range: 4, falloffType: Light.FALLOFF_GLTF });
  const spot = addSpot(scene, 2, { innerAngle: 0.4, falloffType: Light.FALLOFF_GLTF, projectionTexture: slide(scene) });
  const sun = new DirectionalLight("sun", new Vector3(1, -2, 1), scene);
  const lights = [point, spot, sun];
  const skeleton = new Skeleton("rig", "rig", scene);
  const bone = new Bone("bone", skeleton, null, Matrix.RotationZ(0.4).setTranslationFromFloats(1, -0.5, 0));
  skeleton.prepare();
  for (const intensityMode of [1, 2, 3, 4]) {
    const parent = intensityMode === 2 ? bone : mount(scene);
    const intensity = [0, 100, 10, 1, 1000][intensityMode];
    for (const light of lights) Object.assign(light, { parent, radius: 0.05, intensityMode });
    // Each light in turn. Babylon has no such mode for some, and leaves them dark.
    for (const light of lights.filter((one) => (one === sun ? intensityMode > 2 : intensityMode !== 3))) {
      for (const other of lights) other.intensity = other === light ? intensity : 0;
      expect(await errorOf(scene, 4), `${light.name} ${intensityMode}`).toBeLessThan(0.02);
    }
  }
});
