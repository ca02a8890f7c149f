// Exporters mark most materials as double-sided. Rays tell which meshes really show their backs, and so need light there.
import type { ShadowLight } from "@babylonjs/core/Lights/shadowLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { finishAsync } from "../device/cpu/slices.js";
import { RAY_FLOATS } from "../dxr/rays.js";
import type { RayTracing } from "../runtime/rayTracing.js";
import type { MeshSource } from "../scene/meshSource.js";
import { materialsOf, type MeshUse, type Surface } from "./receivers.js";
import { areaOf, listReversed, toWorld } from "./triangles.js";

/** From the backs of all meshes, and at least and at most from each. */
const RAY_BUDGET = 2 ** 17;
const [MIN_RAYS, MAX_RAYS] = [32, 512];
/** From the inside of a solid no ray escapes, and fronts are met only where another solid reaches in. */
const MAX_ESCAPED = 0.02;
const MAX_FRONTS = 0.25;
/** A room whose faces look outward is like a solid, but for the cameras and lamps in it. */
const MAX_EYES = 32;
const RAYS_PER_EYE = 1024;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
/** Of a point's distance from the origin and of its triangle's size: above the rounding of both. */
const LIFT = 2 ** -18;

/** The `i`th of `count` directions that are spread evenly over the sphere. */
function spiral(i: number, count: number): Vector3 {
  const y = 1 - (2 * i + 1) / count;
  const angle = 2 * Math.PI * GOLDEN_RATIO * i;
  return new Vector3(Math.cos(angle), 0, Math.sin(angle))
    .scaleInPlace(Math.sqrt(1 - y * y))
    .addInPlaceFromFloats(0, y, 0);
}

function toRay(origin: Vector3, direction: Vector3): number[] {
  return [...origin.asArray(), 0, ...direction.asArray(), Infinity];
}

/** Writes `count` rays that leave the backs of the parts that draw them, evenly by area. */
function leaveBacks(surface: Surface, { entry, matrix }: MeshUse, rays: Float32Array, count: number): void {
  const reversed = listReversed(entry);
  const materials = materialsOf(entry.source);
  const forEachTriangle = (visit: (triangle: number, part: number) => void): void =>
    entry.source.shape!.parts.forEach(({ start, count: corners }, part) => {
      if (materials[part]?.backFaceCulling !== false) return;
      for (let corner = start; corner + 3 <= start + corners; corner += 3) visit(Math.floor(corner / 3), part);
    });
  let [total, passed, written] = [0, 0, 0];
  forEachTriangle((triangle) => (total += areaOf(surface, triangle)));
  forEachTriangle((triangle, part) => {
    for (passed += areaOf(surface, triangle); written + 0.5 < (count * passed) / total; written++) {
      const [a, b, c] = [0, 1, 2].map((i) => toWorld(matrix, surface.positions, surface.indices[3 * triangle + i], 1));
      const [first, second] = [b.subtract(a), c.subtract(a)];
      const back = first
        .cross(second)
        .normalize()
        .scaleInPlace(reversed[part] ? 1 : -1);
      const [along, across] = [Math.sqrt(((written + 0.5) * Math.SQRT2) % 1), ((written + 0.5) * Math.sqrt(3)) % 1];
      const origin = a.add(Vector3.Lerp(first, second, across).scale(along));
      back.scaleAndAddToRef(LIFT * (origin.length() + first.length() + second.length()), origin);
      // Neighbours on the mesh are far apart on the spiral.
      const direction = spiral((written * 7919) % count, count).scaleInPlace(0.99);
      rays.set(toRay(origin, direction.addInPlace(back)), RAY_FLOATS * written);
    }
  });
}

function listEyes({ scene }: RayTracing): Vector3[] {
  const lamps = scene.lights.filter((light) => light.isEnabled() && /^(Point|Spot)/.test(light.getClassName()));
  const ofLamps = lamps.map(
    (lamp) => ((lamp as ShadowLight).computeTransformedInformation(), lamp.getAbsolutePosition()),
  );
  return [...scene.cameras.map((camera) => camera.getWorldMatrix().getTranslation()), ...ofLamps].slice(0, MAX_EYES);
}

/** The meshes that are drawn from both sides, and whose backs light or an eye can reach. */
export async function findTwoSidedAsync(
  rt: RayTracing,
  surfaces: Surface[],
  signal: AbortSignal,
): Promise<Set<MeshSource>> {
  const candidates = new Map<MeshSource, [Surface, MeshUse]>();
  for (const surface of surfaces) for (const use of surface.uses) candidates.set(use.entry.source, [surface, use]);
  for (const source of candidates.keys()) {
    if (!materialsOf(source).some((material) => material?.backFaceCulling === false)) candidates.delete(source);
  }
  const twoSided = new Set<MeshSource>();
  if (candidates.size === 0) return twoSided;
  const each = Math.min(Math.max(Math.floor(RAY_BUDGET / candidates.size), MIN_RAYS), MAX_RAYS);
  const eyes = listEyes(rt);
  const firstEyeRay = each * candidates.size;
  const rays = new Float32Array(RAY_FLOATS * (firstEyeRay + RAYS_PER_EYE * eyes.length));
  function* writeRays(): Generator<void> {
    for (const [i, [surface, use]] of [...candidates.values()].entries()) {
      yield leaveBacks(surface, use, rays.subarray(RAY_FLOATS * each * i), each);
    }
    let at = firstEyeRay;
    for (const eye of eyes) {
      for (let i = 0; i < RAYS_PER_EYE; i++) rays.set(toRay(eye, spiral(i, RAYS_PER_EYE)), RAY_FLOATS * at++);
      yield;
    }
  }
  await finishAsync(writeRays(), signal);
  const hits = await rt.traceRaysAsync(rays, { signal });
  [...candidates.keys()].forEach((source, i) => {
    let [escaped, fronts] = [0, 0];
    for (let ray = each * i; ray < each * (i + 1); ray++) {
      if (!hits.isHit(ray)) escaped++;
      else if (hits.frontFace(ray)) fronts++;
    }
    if (escaped > MAX_ESCAPED * each || fronts > MAX_FRONTS * each) twoSided.add(source);
  });
  for (let ray = firstEyeRay; ray < hits.count; ray++) {
    const seen = hits.isHit(ray) && !hits.frontFace(ray) && rt.model.entryOf(hits.hitGroup(ray)!.mesh);
    if (seen && candidates.has(seen.source)) twoSided.add(seen.source);
  }
  return twoSided;
}
