// Babylon's own global illumination, from a reflective shadow map, at the best of a range of settings.
import { setTimeout } from "node:timers/promises";
import { GIRSM } from "@babylonjs/core/Rendering/GlobalIllumination/giRSM.js";
import { GIRSMManager } from "@babylonjs/core/Rendering/GlobalIllumination/giRSMManager.js";
import "@babylonjs/core/Rendering/geometryBufferRendererSceneComponent.js";
import { ReflectiveShadowMap } from "@babylonjs/core/Rendering/reflectiveShadowMap.js";
import { drawLinear } from "../../effects/lightingRig.js";

const RADII = [0.03, 0.06, 0.12, 0.25, 0.5];
const SAMPLES = 2000;

/**
 * Gives the bounced light with the least error, on blocks that get no direct light. Its intensity has no unit, so each picture is scaled by the factor that
 * fits the reference best, which no user could know.
 */
export async function bestReflectiveShadowMap(scene, { full, counts, toBlocks, error }) {
  const [sun] = scene.lights;
  const size = scene.activeCamera.outputRenderTarget.getSize();
  sun.position = sun.direction.scale(-20);
  Object.assign(sun, { autoUpdateExtends: false, shadowMinZ: 0, shadowMaxZ: 30 });
  Object.assign(sun, { orthoLeft: -17, orthoRight: 17, orthoTop: 17, orthoBottom: -17 });
  await scene.whenReadyAsync();
  const direct = await drawLinear(scene, 2);
  const map = new ReflectiveShadowMap(scene, sun, { width: 512, height: 512 });
  map.addMesh();
  const light = Object.assign(new GIRSM(map), { numSamples: SAMPLES, intensity: 0.01 });
  const manager = new GIRSMManager(scene, size, { width: size.width / 2, height: size.height / 2 }, SAMPLES);
  manager.addGIRSM(light);
  manager.addMaterial();
  manager.enable = true;
  // Its shaders load and compile outside the scene's checks for readiness.
  for (let i = 0; i < 10; i++) await setTimeout(100).then(() => drawLinear(scene));

  const results = [];
  for (light.radius of RADII) {
    const image = await drawLinear(scene, 2);
    const bounced = image.data.map((value, i) => value - direct.data[i]);
    const blocks = toBlocks({ ...image, data: bounced }).data.map((value, i) =>
      counts(i >> 2) && i % 4 < 3 ? value : 0,
    );
    const dot = (other) => blocks.reduce((sum, value, i) => sum + value * other[i], 0);
    const scale = dot(full.data) / dot(blocks);
    if (!(scale > 0)) throw new Error("GIRSM gave no light");
    const fitted = { ...image, data: bounced.map((value) => scale * value) };
    results.push({ image: fitted, error: error(fitted), radius: light.radius });
  }
  return results.sort((a, b) => a.error - b.error)[0];
}
