import { expect, it } from "vitest";
import { CpuDevice } from "../../../src/device/cpu/cpuDevice.js";
import { Verdict, walkRay } from "../../../src/device/cpu/walkRay.js";
import { closestHit } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";
import { raysAtCube, soup, translation, triangleInputs } from "./support.js";

const device = new CpuDevice({ workers: 0 });
const blasOf = (positions) => device.build(triangleInputs(device, positions)).contents;
const square = blasOf([0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0]);
const down = (x, y, tMin = 0, tMax = 9, ...tolerance) => [x, y, -2, tMin, 0, 0, 1, tMax, ...tolerance];

function offered(tree, ray, verdict = Verdict.Reject) {
  const crossings = [];
  walkRay(tree, new Float64Array(ray), (crossing) => (crossings.push({ ...crossing }), verdict));
  return crossings;
}

it("finds brute force's nearest hit, in double precision", () => {
  const triangles = soup(1200);
  const blas = blasOf(triangles);
  const rays = Float64Array.from(raysAtCube(200), (value) => value * (1 + 1e-9));
  let hitCount = 0;
  for (let at = 0; at < rays.length; at += 8) {
    const ray = rays.subarray(at, at + 8);
    const expected = closestHit([{ triangles, transform: translation(0, 0, 0) }], ray);
    const nearest = offered(blas, ray, Verdict.Accept).at(-1);
    expect(!nearest).toBe(!expected);
    if (!expected) continue;
    hitCount++;
    const { t, u, v, frontFace, primitiveIndex } = expected;
    expect(nearest).toMatchObject({ isClockwise: frontFace, primitiveIndex });
    expect(Math.abs(nearest.t - t) + Math.abs(nearest.u - u) + Math.abs(nearest.v - v)).toBeLessThan(1e-10);
  }
  expect(hitCount).toBeGreaterThan(50);
});

it("offers both sides of a shared edge, even after accepting one", () => {
  expect(offered(square, down(0.5, 0.5), Verdict.Accept).map(({ t }) => t)).toEqual([2, 2]);
});

it("counts both ends of the ray, and nothing beyond them", () => {
  const count = (tMin, tMax) => offered(square, down(0.2, 0.2, tMin, tMax)).length;
  expect([count(0, 2), count(2, 9), count(2, 2), count(0, 2 - 1e-9), count(2 + 1e-9, 9)]).toEqual([1, 1, 1, 0, 0]);
});

it("hits the rim and corners of a lone triangle from any side", () => {
  const random = seededRandom(5);
  for (let i = 0; i < 300; i++) {
    const corners = soup(1, i, 1).map((value) => value * 10 ** ((i % 9) - 4));
    const along = i % 2 ? random() : 0;
    const target = [0, 1, 2].map(
      (k) => corners[3 * (i % 3) + k] * (1 - along) + corners[3 * ((i + 1) % 3) + k] * along,
    );
    const origin = target.map((value) => value * (8 * random() - 4));
    const length = Math.hypot(...target.map((value, k) => value - origin[k]));
    const ray = [...origin, 0, ...target.map((value, k) => (value - origin[k]) / length), Infinity];
    const [hit] = offered(blasOf(corners), ray);
    expect(hit.t / length).toBeCloseTo(1, 8);
    expect(Math.min(hit.u, hit.v, 1 + 1e-12 - hit.u - hit.v)).toBeGreaterThanOrEqual(0);
  }
});

it("widens edges by the tolerance and no further", () => {
  expect(offered(square, down(-1e-5, 0.5))).toEqual([]);
  expect(offered(square, down(-1e-5, 0.5, 0, 9, 2e-5))).toMatchObject([{ t: 2, v: 0 }]);
  expect(offered(square, down(-1e-2, 0.5, 0, 9, 2e-5))).toEqual([]);
});

it("misses a triangle that it sees edge-on", () => {
  expect(offered(square, [-1, 0.2, 0, 0, 1, 0.1, 0, 9])).toEqual([]);
});

const layers = blasOf([1, 2].flatMap((z) => [0, 0, z, 0, 1, z, 1, 0, z]));

it("goes on, shortens the ray or stops, as it is told", () => {
  const up = [0.2, 0.2, 9, 0, 0, 0, -1, 99];
  const distances = (ray, verdict) => offered(layers, ray, verdict).map(({ t }) => t);
  expect(distances(down(0.2, 0.2), Verdict.Reject).sort()).toEqual([3, 4]);
  expect([down(0.2, 0.2), up].map((ray) => distances(ray, Verdict.Accept).at(-1))).toEqual([3, 7]);
  expect(distances(up, Verdict.Stop)).toHaveLength(1);
});

it("lets a visitor start another walk", () => {
  const seen = [];
  walkRay(layers, new Float64Array(down(0.2, 0.2)), (outer) => {
    const [inner] = offered(square, down(0.2, 0.2));
    seen.push([outer.t, inner.t]);
    return Verdict.Reject;
  });
  expect(seen.sort()).toEqual([
    [3, 2],
    [4, 2],
  ]);
});

it("works after a visitor has thrown", () => {
  const ray = new Float64Array(down(0.2, 0.2));
  expect(() => walkRay(square, ray, () => expect.unreachable("from the visitor"))).toThrow("from the visitor");
  expect(offered(square, ray)).toHaveLength(1);
});
