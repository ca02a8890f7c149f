import { Vector3 } from "three";
import { RayFlags } from "../../../src/dxr/enums.js";
import { RAY_FLOATS } from "../../../src/dxr/rays.js";
import { seededRandom } from "../../support/random.js";
import { worldVertex } from "./model.js";

const FAR = 1e30;
/** High, halfway up and low. */
export const SUNS = [
  [0.25, 1, 0.15],
  [-0.7, 0.7, 0.3],
  [0.4, 0.25, -0.9],
].map((toward) => new Vector3(...toward).normalize());
/** Shadow rays take the suns by turns, in runs that are long enough to keep them coherent. */
const RAYS_PER_SUN = 4096;
/** How far secondary rays start from the surface, as a share of the model's diagonal. */
const LIFT = 1e-5;

function writeRay(rays, ray, origin, direction) {
  origin.toArray(rays, ray * RAY_FLOATS);
  direction.toArray(rays, ray * RAY_FLOATS + 4);
  rays[ray * RAY_FLOATS + 7] = FAR;
}

/** Where a ray is in a picture that is traced in 8x4 tiles, counted row by row. */
export function tiledPixel(ray, width) {
  const x = 8 * ((ray >> 5) % (width / 8)) + (ray & 7);
  const y = 4 * Math.floor((ray >> 5) / (width / 8)) + ((ray >> 3) & 3);
  return y * width + x;
}

/** One ray for each pixel of each view, in tiles, through an image plane one unit high at distance one. */
export function primaryRays({ camera }, width, height, views = [camera]) {
  const direction = new Vector3();
  const rays = new Float32Array(views.length * width * height * RAY_FLOATS);
  views.forEach((view, index) => {
    const eye = new Vector3(...view.eye);
    const forward = new Vector3(...view.forward).normalize();
    const right = new Vector3(0, -1, 0).cross(forward).normalize();
    const up = right.clone().cross(forward);
    for (let ray = 0; ray < width * height; ray++) {
      const pixel = tiledPixel(ray, width);
      direction.copy(forward).addScaledVector(right, ((pixel % width) + 0.5 - width / 2) / height);
      direction.addScaledVector(up, (height / 2 - Math.floor(pixel / width) - 0.5) / height);
      writeRay(rays, index * width * height + ray, eye, direction.normalize());
    }
  });
  return rays;
}

function onSphere(random, target) {
  const y = 2 * random() - 1;
  const angle = 2 * Math.PI * random();
  const ring = Math.sqrt(1 - y * y);
  return target.set(ring * Math.cos(angle), y, ring * Math.sin(angle));
}

/** From random points in the model's bounds, in random directions. */
export function randomRays({ bounds: { centre, size } }, count) {
  const random = seededRandom(11);
  const rays = new Float32Array(count * RAY_FLOATS);
  for (let ray = 0; ray < count; ray++) {
    const origin = new Vector3(...centre.map((middle, axis) => middle + (random() - 0.5) * size[axis]));
    writeRay(rays, ray, origin, onSphere(random, new Vector3()));
  }
  return rays;
}

/** Calls `visit(index, point, normal)` for each hit. The normal faces the ray, and the point is lifted along it. */
function forEachSurface(model, rays, hits, visit) {
  const [point, normal, edge, first, direction] = Array.from({ length: 5 }, () => new Vector3());
  const corner = new Float64Array(3);
  let count = 0;
  for (let ray = 0; ray < hits.count; ray++) {
    if (!hits.isHit(ray)) continue;
    const { geometry, transform } = model.instances[hits.instanceIndex(ray)];
    const { positions, indices } = model.geometries[geometry];
    const at = 3 * hits.primitiveIndex(ray);
    for (let i = 0; i < 3; i++) {
      worldVertex(transform, positions, indices[at + i], corner);
      (i === 0 ? first : i === 1 ? normal : edge).fromArray(corner);
    }
    normal.sub(first).cross(edge.sub(first)).normalize();
    if (normal.dot(direction.fromArray(rays, ray * RAY_FLOATS + 4)) > 0) normal.negate();
    point.fromArray(rays, ray * RAY_FLOATS).addScaledVector(direction, hits.t(ray));
    visit(count++, point.addScaledVector(normal, LIFT * model.bounds.diagonal), normal);
  }
  return count;
}

/**
 * The primary, diffuse and shadow workloads, each `{ name, rays, count, flags, anyHit }`.
 * @param trace Gives the `Hits` of an array of rays, with instances in the model's order.
 */
export async function makeWorkloads(model, [width, height], trace, views, suns = SUNS.slice(0, 1)) {
  const primary = primaryRays(model, width, height, views);
  const [diffuse, shadow] = [new Float32Array(primary.length), new Float32Array(primary.length)];
  const random = seededRandom(7);
  const bounce = new Vector3();
  const count = forEachSurface(model, primary, await trace(primary), (index, point, normal) => {
    // The normal plus a point on the unit sphere is cosine-weighted.
    writeRay(diffuse, index, point, onSphere(random, bounce).add(normal).normalize());
    writeRay(shadow, index, point, suns[Math.floor(index / RAYS_PER_SUN) % suns.length]);
  });
  if (count === 0) throw new Error("no primary ray hit the model");
  return [
    workload("primary", primary),
    workload("diffuse", diffuse.subarray(0, count * RAY_FLOATS)),
    workload("shadow", shadow.subarray(0, count * RAY_FLOATS), true),
  ];
}

export function workload(name, rays, anyHit = false) {
  const flags = anyHit ? RayFlags.AcceptFirstHitAndEndSearch : RayFlags.None;
  return { name, rays, count: rays.length / RAY_FLOATS, flags, anyHit };
}

/** Which of `total` items is the `index`-th of an even sample of `count`. */
export function sampledIndex(index, count, total) {
  return Math.floor(((index + 0.5) * total) / count);
}

/** At most `count` rays, spread evenly over a workload. */
export function sample(source, count) {
  if (count >= source.count) return source;
  const rays = new Float32Array(count * RAY_FLOATS);
  for (let ray = 0; ray < count; ray++) {
    const at = sampledIndex(ray, count, source.count) * RAY_FLOATS;
    rays.set(source.rays.subarray(at, at + RAY_FLOATS), ray * RAY_FLOATS);
  }
  return workload(source.name, rays, source.anyHit);
}
