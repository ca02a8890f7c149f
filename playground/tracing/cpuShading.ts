import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { RayTracing } from "babylon-raytracing";
import { HORIZON, skyColor, SUN_COLOR, TO_SUN } from "./lighting.js";
import { surfaceOf } from "./sceneView.js";

const FAR = 1000;
const LIFT = 0.002;
/** The light that is taken to fall on a surface that blocks the sky. */
const BOUNCE = SUN_COLOR.scale(0.5);

function writeRay(rays: Float32Array, index: number, origin: Vector3, direction: Vector3): void {
  origin.toArray(rays, index * 8);
  direction.toArray(rays, index * 8 + 4);
  rays[index * 8 + 7] = FAR;
}

function randomDirection(): Vector3 {
  const y = 2 * Math.random() - 1;
  const angle = 2 * Math.PI * Math.random();
  return new Vector3(Math.sqrt(1 - y * y) * Math.cos(angle), y, Math.sqrt(1 - y * y) * Math.sin(angle));
}

/**
 * The light seen along each of `directions` from `eye`, three floats apiece, from two batches: one finds the surfaces,
 * and one sends a ray to the sun and a ray to the sky from each.
 */
export async function shadeAsync(
  rt: RayTracing,
  eye: Vector3,
  directions: Vector3[],
  meter: (rays: number, milliseconds: number) => void,
): Promise<Float32Array> {
  const traceAsync = async (rays: Float32Array): ReturnType<RayTracing["traceRaysAsync"]> => {
    const start = performance.now();
    const hits = await rt.traceRaysAsync(rays);
    meter(hits.count, performance.now() - start);
    return hits;
  };

  const cameraRays = new Float32Array(directions.length * 8);
  directions.forEach((direction, i) => writeRay(cameraRays, i, eye, direction));
  const seen = await traceAsync(cameraRays);
  const picks = directions.map((_, i) => rt.toPickingInfo(seen, i));

  const lightRays = new Float32Array(directions.length * 16);
  const samples = picks.map((pick, i) => {
    // A mesh need not have vertex normals.
    const normal = pick.getNormal(true) ?? pick.getNormal(true, false);
    if (!normal || !pick.pickedPoint) return null;
    if (normal.dot(directions[i]) > 0) normal.negateInPlace();
    const origin = normal.scale(LIFT).addInPlace(pick.pickedPoint);
    const { color, metalRoughness } = surfaceOf(pick.pickedMesh?.material);
    const isMetal = metalRoughness >= 0;
    const toSky = isMetal ? Vector3.Reflect(directions[i], normal) : randomDirection().addInPlace(normal).normalize();
    writeRay(lightRays, 2 * i, origin, TO_SUN);
    writeRay(lightRays, 2 * i + 1, origin, toSky);
    return { color, toSky, sunlit: isMetal ? 0 : Math.max(normal.dot(TO_SUN), 0) };
  });
  const blocked = await traceAsync(lightRays);

  const radiance = new Float32Array(directions.length * 3);
  samples.forEach((sample, i) => {
    if (!sample) return HORIZON.toArray(radiance, i * 3);
    const blocker = rt.toPickingInfo(blocked, 2 * i + 1).pickedMesh;
    const light = blocker ? surfaceOf(blocker.material).color.multiply(BOUNCE) : skyColor(sample.toSky.y);
    if (!blocked.isHit(2 * i)) SUN_COLOR.scaleAndAddToRef(sample.sunlit, light);
    light.multiplyInPlace(sample.color).toArray(radiance, i * 3);
  });
  return radiance;
}
