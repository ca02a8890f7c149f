// Scenes with many lamps, and their direct light summed over every lamp in doubles.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { seededRandom } from "../support/random.js";

/** Lamps of many colours in a box. Every third is a spot that looks roughly down. */
export function scatterLamps(scene, count, low, high, { intensity = 1, range = Number.MAX_VALUE, seed = 1 } = {}) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, (_, i) => {
    const position = Vector3.FromArray(low.map((value, axis) => value + random() * (high[axis] - value)));
    const direction = new Vector3(random() - 0.5, -1, random() - 0.5).normalize();
    const lamp =
      i % 3 === 2
        ? new SpotLight(`lamp ${i}`, position, direction, 1 + 1.5 * random(), 2, scene)
        : new PointLight(`lamp ${i}`, position, scene);
    const diffuse = Color3.FromHSV(360 * random(), 0.7 * random(), 1);
    return Object.assign(lamp, { diffuse, specular: diffuse, intensity: intensity * (0.5 + random()), range });
  });
}

const FALLOFFS = {
  physical: {
    distance: (distance) => 1 / distance ** 2,
    cone: (cosine, edge) => 0.01 ** ((1 - cosine) / (1 - edge)),
  },
  gltf: {
    distance: (distance, range) => (Math.max(1 - (distance / range) ** 4, 0) / distance) ** 2,
    cone: (cosine, edge) => Math.max((cosine - edge) / (1 - edge), 0) ** 2,
  },
  standard: {
    distance: (distance, range) => Math.max(1 - distance / range, 0),
    cone: (cosine, edge, exponent) => (cosine < edge ? 0 : cosine ** exponent),
  },
};

/** The irradiance at a point as [r, g, b]. `visibility(lamp)` is asked only of lamps that light it. */
export function sumLamps(lamps, point, normal, falloff, visibility = (_lamp) => 1) {
  const { distance: byDistance, cone } = FALLOFFS[falloff];
  const sum = [0, 0, 0];
  for (const lamp of lamps) {
    const offset = lamp.position.subtract(point);
    const distance = offset.length();
    let light = (lamp.intensity * byDistance(distance, lamp.range) * offset.dot(normal)) / distance;
    if (lamp.angle) light *= cone(-offset.dot(lamp.direction) / distance, Math.cos(lamp.angle / 2), lamp.exponent);
    if (!(light > 0)) continue;
    light *= visibility(lamp);
    lamp.diffuse.asArray().forEach((value, k) => (sum[k] += light * value));
  }
  return sum;
}

/**
 * The share of each colour of the lamps' diffuse light that arrives where a ray from the camera hits, by casts on the
 * CPU. Null if it hits nothing. `shadowOf(lamp)` gives the share of a blocked lamp's light that is left.
 */
export function castShares(rt, ray, lamps, falloff, shadowOf = (_lamp) => 0) {
  const hit = rt.castRay(ray);
  if (!hit.hit) return null;
  const normal = hit.getNormal(true, false);
  if (normal.dot(ray.direction) > 0) normal.negateInPlace();
  const origin = hit.pickedPoint.add(normal.scale(1e-4));
  const visibility = (lamp) => {
    const offset = lamp.position.subtract(origin);
    return rt.castRay(new Ray(origin, offset.normalizeToNew(), offset.length())).hit ? shadowOf(lamp) : 1;
  };
  const [shadowed, whole] = [visibility, undefined].map((one) => sumLamps(lamps, origin, normal, falloff, one));
  return { shadowed, whole, shares: shadowed.map((value, k) => (whole[k] > 0 ? value / whole[k] : 1)) };
}
