// The environment's shadows, against sums over its texels.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawCubeTexture } from "@babylonjs/core/Materials/Textures/rawCubeTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { SphericalPolynomial } from "@babylonjs/core/Maths/sphericalPolynomial.js";
import { ToHalfFloat } from "@babylonjs/core/Misc/textureTools.js";
import { ShadowOnlyMaterial } from "@babylonjs/materials/shadowOnly/shadowOnlyMaterial.js";
import { expect, it } from "vitest";
import { RayTracedEnvironmentShadows, RayTracedGlobalIllumination } from "../../src/pure.js";
import { addBox, addEnvironment, drawLinear, lambert, meanColor, relativeError } from "./lightingRig.js";
import { metal, useStage, within } from "./lightingStage.js";
import { openPbr } from "./shadowMaterials.js";
import { pixelRay } from "./shadowRig.js";

const { stage } = useStage();
const SIDE = 16;
const FACES = [(s, t) => [1, -t, -s], (s, t) => [-1, -t, s], (s, t) => [s, 1, t], (s, t) => [s, -1, -t]].concat([
  (s, t) => [s, -t, 1],
  (s, t) => [-s, -t, -1],
]);
const SKIES = {
  "a sun": ([x, y, z]) =>
    y > 0 && Math.abs(x / y - 0.56) < 0.05 && Math.abs(z / y) < 0.1 ? [200, 170, 120] : [0.2, 0.3, 0.5],
  "a studio": ([x, y, z]) => Array(3).fill(x > 0.8 && y > 0.2 ? 8 : z < -0.6 && y > 0.6 ? 5 : 0.1),
};

/** Gives each texel's direction, and its light times its solid angle. */
function addSky(scene, radianceOf) {
  const texels = [];
  const faces = FACES.map((face) => {
    const data = new Uint16Array(4 * SIDE * SIDE);
    for (let i = 0; i < SIDE * SIDE; i++) {
      const point = Vector3.FromArray(face(...[i % SIDE, Math.floor(i / SIDE)].map((k) => (2 * k + 1) / SIDE - 1)));
      const direction = point.normalizeToNew().asArray();
      const radiance = radianceOf(direction);
      data.set([...radiance, 1].map(ToHalfFloat), 4 * i);
      // Filtering spreads a bright texel over a tent, whose quartiles' middles are these.
      const steps = radiance[0] > 1 && radiance[0] > radianceOf([0, -1, 0])[0] ? [-0.5, -0.134, 0.134, 0.5] : [0];
      for (const [s, t] of steps.flatMap((s) => steps.map((t) => [s, t]))) {
        const part = Vector3.FromArray(
          face(...[(i % SIDE) + s, Math.floor(i / SIDE) + t].map((k) => (2 * k + 1) / SIDE - 1)),
        );
        const light = radiance.map((value) => value / point.length() ** 3 / steps.length ** 2);
        texels.push({ direction: part.normalize().asArray(), light });
      }
    }
    return data;
  });
  const texture = new RawCubeTexture(
    scene,
    faces,
    SIDE,
    Constants.TEXTUREFORMAT_RGBA,
    Constants.TEXTURETYPE_HALF_FLOAT,
  );
  Object.assign(texture, { gammaSpace: false, sphericalPolynomial: new SphericalPolynomial() });
  texture.sphericalPolynomial.addAmbient(Color3.White());
  scene.environmentTexture = texture;
  return texels;
}

/** A black roof of 2 by 2 floats at a height of 1, where the camera under it does not see it. */
function createStage(sky, floor) {
  const scene = stage({ width: 32, height: 32, eye: [0, 0.9, -0.001], target: [0, 0, 0], fov: 2.2 });
  addBox(scene, floor(scene), [0, -0.1, 0], [12, 0.2, 12]);
  addBox(scene, lambert(scene, 0), [0, 1, 0], [2, 1e-3, 2]);
  return { scene, texels: addSky(scene, SKIES[sky] ?? sky) };
}

const isUnderRoof = ({ x, z }, [dx, dy, dz]) => Math.max(Math.abs(x + dx / dy), Math.abs(z + dz / dy)) < 1;

/** The stock picture times the share that arrives of the light that `weightOf` weighs. */
function shadowed(stock, { scene, texels }, weightOf) {
  const data = stock.data.slice();
  for (let pixel = 0; pixel < data.length / 4; pixel++) {
    const ray = pixelRay(scene.activeCamera, pixel % stock.width, Math.floor(pixel / stock.width), stock);
    const point = ray.origin.add(ray.direction.scale(-ray.origin.y / ray.direction.y));
    const [open, whole] = [
      [0, 0, 0],
      [0, 0, 0],
    ];
    for (const { direction, light } of texels.filter(({ direction }) => direction[1] > 0)) {
      const weight = weightOf(direction, ray.direction);
      light.forEach(
        (value, k) => ((whole[k] += weight * value), (open[k] += weight * value * !isUnderRoof(point, direction))),
      );
    }
    for (let k = 0; k < 3; k++) data[4 * pixel + k] *= open[k] / whole[k];
  }
  return { ...stock, data };
}

async function draw(scene, frames) {
  await scene.whenReadyAsync();
  return drawLinear(scene, frames);
}

it.each(Object.keys(SKIES))("shadows the diffuse light of %s, alone and with global illumination", async (sky) => {
  const staged = createStage(sky, (scene) => lambert(scene, 0.5));
  const { scene } = staged;
  const stock = await draw(scene, 1);
  const exact = shadowed(stock, staged, ([, y]) => y);
  expect(relativeError(stock, exact)).toBeGreaterThan(0.25);
  const shadows = new RayTracedEnvironmentShadows(scene);
  expect(relativeError(await draw(scene, 32), exact)).toBeLessThan(0.05);
  if (sky !== "a sun") return;
  // The roof is black, so nothing bounces onto the floor.
  const illumination = new RayTracedGlobalIllumination(scene, { probeSpacing: 4, rayBudget: 10_000 });
  for (illumination.quality of ["probes", "perPixel"]) {
    expect(
      relativeError(await draw(scene, illumination.quality === "probes" ? 32 : 4), exact),
      illumination.quality,
    ).toBeLessThan(0.05);
  }
  illumination.dispose();
  shadows.darkness = 1;
  expect(relativeError(await draw(scene, 1), stock)).toBeLessThan(0.002);
});

it("hides the sun from a rough metal", async () => {
  const roughness = 0.6;
  const staged = createStage("a sun", (scene) => lambert(scene, 1, { metallic: 1, roughness, metallicF0Factor: 1 }));
  const stock = await draw(staged.scene, 1);
  const squared = roughness ** 4;
  const ggx = (toLight, { x, y, z }) => {
    const cosine = new Vector3(toLight[0] - x, toLight[1] - y, toLight[2] - z).normalize().y;
    const stretch = (c) => Math.sqrt(squared + (1 - squared) * c * c);
    return (
      toLight[1] / (cosine * cosine * (squared - 1) + 1) ** 2 / (toLight[1] * stretch(-y) - y * stretch(toLight[1]))
    );
  };
  // A reflection is scaled by one number.
  for (const { light } of staged.texels) light.fill(0.2126 * light[0] + 0.7152 * light[1] + 0.0722 * light[2]);
  const ones = { ...stock, data: stock.data.map(() => 1) };
  const exact = shadowed(ones, staged, ggx);
  new RayTracedEnvironmentShadows(staged.scene);
  const { data } = await draw(staged.scene, 32);
  const shares = { ...stock, data: data.map((value, i) => value / stock.data[i]) };
  expect(relativeError(ones, exact)).toBeGreaterThan(0.25);
  expect(relativeError(shares, exact)).toBeLessThan(0.1);
});

it("leaves a wall the sky's colour where a floor hides the lawn's", async () => {
  const scene = stage({ width: 16, height: 16, eye: [0, 1, -1], target: [0, 1, 0] });
  addBox(scene, lambert(scene, 0), [0, -0.1, 0], [1e3, 0.2, 1e3]);
  addBox(scene, lambert(scene, 0.5), [0, 1, 0], [2, 2, 0.1]);
  const [sky, lawn] = [
    [0.2, 0.3, 0.9],
    [0.2, 0.6, 0.1],
  ];
  addSky(scene, ([, y]) => (y > 0 ? sky : lawn));
  const stock = await draw(scene, 1);
  const data = stock.data.map((value, i) => (value * sky[i % 4]) / (sky[i % 4] + lawn[i % 4]));
  new RayTracedEnvironmentShadows(scene);
  expect(relativeError(await draw(scene, 4), { ...stock, data })).toBeLessThan(0.05);
});

it("gives a sun that Babylon's harmonics clamp its whole shadow, on a floor and on a catcher", async () => {
  const sky = (direction) => Array(3).fill(SKIES["a sun"](direction)[0] > 1 ? 30_000 : 40);
  const staged = createStage(sky, (scene) => lambert(scene, 0.5));
  const { scene } = staged;
  const stock = await draw(scene, 1);
  const exact = shadowed(stock, staged, ([, y]) => y);
  new RayTracedEnvironmentShadows(scene);
  expect(relativeError(await draw(scene, 32), exact)).toBeLessThan(0.05);
  scene.clearColor.set(...meanColor(stock), 1);
  scene.meshes[0].material = new ShadowOnlyMaterial("catcher", scene);
  expect(relativeError(await draw(scene, 32), exact)).toBeLessThan(0.05);
});

const REFLECTORS = {
  "a mirror": (scene) => metal(scene, 0),
  "a rough metal": (scene) => metal(scene, 1),
  "an OpenPBR mirror": (scene) => Object.assign(openPbr(scene), { baseMetalness: 1, specularRoughness: 0 }),
  "a StandardMaterial": (scene) =>
    Object.assign(new StandardMaterial("mirror", scene), {
      reflectionTexture: scene.environmentTexture,
      specularPower: 1e5,
    }),
};

it.each(Object.keys(REFLECTORS))("shows the floor in %s, where it hides the sky", async (name) => {
  const scene = stage({ width: 16, height: 16, eye: [0, 1.5, -1], target: [0, 1, 0], fov: 0.4 });
  const floor = [0.7, 0.4, 0.1];
  addEnvironment(scene, () => [1, 1, 1]);
  addBox(scene, lambert(scene, floor), [0, -0.1, 0], [1e3, 0.2, 1e3]);
  addBox(scene, REFLECTORS[name](scene), [0, 1, 0], [2, 2, 0.1]);
  const stock = meanColor(await draw(scene, 1));
  // Under a white sky the floor's radiance is its albedo. It fills half of a rough wall's view.
  const seen = floor.map((albedo, k) => stock[k] * (name === "a rough metal" ? (1 + albedo) / 2 : albedo));
  new RayTracedEnvironmentShadows(scene);
  expect(meanColor(await draw(scene, 6))).toEqual(within(seen, 0.04));
});
