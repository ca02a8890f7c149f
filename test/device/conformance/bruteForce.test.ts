// The reference must be able to fail a wrong answer.
import { expect, it } from "vitest";
import { closestHit, judgeHit, possibleHits } from "../../support/bruteForce.js";
import { A, layers, R, ray } from "./shapes.js";

it("finds the hit of a worked example", () => {
  const instances = [{ triangles: A, transform: [2, 0, 0, 10, 0, 2, 0, 0, 0, 0, 2, 4] }];
  expect(closestHit(instances, ray([10.5, 1, -2]))).toMatchObject({ t: 6, u: 0.5, v: 0.25, frontFace: true });
  expect(closestHit(instances, R)).toBe(null);
});

it("allows ties and nothing else", () => {
  const possible = possibleHits([{ triangles: layers(0, 0, 1e-4) }], R);
  const [first, tie, farther] = possible;
  expect([first, tie].map((hit) => judgeHit(possible, hit))).toEqual([null, null]);
  const changes = [{ t: 2.0001 }, { t: NaN }, { u: 0.5001 }, { frontFace: false }, { geometryIndex: 1 }];
  for (const wrong of [null, farther, ...changes.map((change) => ({ ...first, ...change }))]) {
    expect(judgeHit(possible, wrong)).not.toBe(null);
  }
});
