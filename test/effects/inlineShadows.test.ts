// Surfaces that trace their own shadow rays.
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { expect, it } from "vitest";
import { estimatePixels } from "../../src/effects/shadows/screenCoverage.js";
import { RayTracedShadowGenerator } from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { createStage, emptyStage, matte, SIZE, useEngine } from "./shadowRig.js";

const shared = useEngine();
const reds = ({ data }) => [...data].filter((_, i) => i % 4 === 0);
const sum = (values) => values.reduce((a, b) => a + b, 0);

it("takes fewer rays for a blended surface as the budget falls, and keeps the shadow's mean", async () => {
  const { scene, sun, ground } = createStage(shared.engine);
  ground.material = Object.assign(matte(scene), { alpha: 0.999 });
  const generator = new RayTracedShadowGenerator(sun, { radius: 0.25, darkness: 1 });
  const lit = reds(await renderPicture(scene));
  generator.darkness = 0;
  const shadowAt = async (rayBudget) => {
    generator.rayBudget = rayBudget;
    const shadow = reds(await renderPicture(scene)).map((red, i) => (lit[i] > 100 ? 1 - red / lit[i] : 0));
    // A fragment with n rays can show n + 1 shades.
    return { rays: new Set(shadow.map((share) => Math.round(12 * share))).size - 1, total: sum(shadow) };
  };
  const full = await shadowAt(4_200_000);
  const some = await shadowAt(50 * SIZE ** 2);
  const least = await shadowAt(SIZE ** 2);
  expect([full.rays > 8, some.rays, least.rays]).toEqual([true, 3, 1]);
  expect(least.total / full.total).toBeCloseTo(1, 0.6);
});

it.each([PBRMaterial.LIGHTFALLOFF_PHYSICAL, PBRMaterial.LIGHTFALLOFF_GLTF, PBRMaterial.LIGHTFALLOFF_STANDARD])(
  "shadows all that a spot light reaches with falloff %i",
  async (falloff) => {
    const { scene, sun, ground, box } = createStage(shared.engine, { eye: [0, 1.4, -5] });
    sun.dispose();
    const spot = new SpotLight("spot", new Vector3(0, 3, 0), Vector3.Down(), 1.5, 0, scene);
    Object.assign(spot, { range: 3.8, intensity: 300 });
    ground.material = Object.assign(new PBRMaterial("blended", scene), { alpha: 0.999, metallic: 0, roughness: 1 });
    ground.material.usePhysicalLightFalloff = falloff === PBRMaterial.LIGHTFALLOFF_PHYSICAL;
    if (falloff === PBRMaterial.LIGHTFALLOFF_GLTF) ground.material.useGLTFLightFalloff = true;
    box.position.x = 0;
    box.scaling.set(20, 0.1, 20);
    box.material.disableLighting = true;
    const generator = new RayTracedShadowGenerator(spot, { darkness: 1 });
    expect(Math.max(...reds(await renderPicture(scene)))).toBe(255);
    generator.darkness = 0;
    expect(Math.max(...reds(await renderPicture(scene)))).toBe(0);
  },
);

it("estimates the pixels that a mesh and its instances cover", async () => {
  const { scene } = emptyStage(shared.engine, { eye: [0, 0, -10] });
  const pane = CreatePlane("pane", { size: 2 }, scene);
  pane.material = Object.assign(matte(scene), { emissiveColor: scene.clearColor.clone().set(1, 1, 1, 1) });
  for (const x of [-2.5, 2.5, 100]) pane.createInstance("copy").position.x = x;
  const drawn = reds(await renderPicture(scene)).filter(Boolean).length;
  expect(estimatePixels(pane) / drawn).toBeCloseTo(1, 0.7);
});
