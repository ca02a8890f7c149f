// Serialised structures as words, and ways to damage them.
import { expect, it } from "vitest";
import { BuildFlags } from "../../../src/device/index.js";
import { seededRandom } from "../../support/random.js";
import { A, randomRays, randomTransforms, range, soup, UNIT_BOX } from "./shapes.js";

const { AllowUpdate } = BuildFlags;
export const LAYOUT_VERSION_WORD = 5;

/** MurmurHash3 over whole words, in BigInt so as to share no trick with the source. */
export function murmur3(words, seed) {
  const wrap = (x) => BigInt.asUintN(32, x);
  const rotate = (x, bits) => wrap(x << bits) | (x >> (32n - bits));
  let hash = BigInt(seed);
  for (const word of words) {
    hash ^= wrap(rotate(wrap(BigInt(word) * 0xcc9e2d51n), 15n) * 0x1b873593n);
    hash = wrap(rotate(hash, 13n) * 5n + 0xe6546b64n);
  }
  hash ^= BigInt(4 * words.length);
  hash = wrap((hash ^ (hash >> 16n)) * 0x85ebca6bn);
  hash = wrap((hash ^ (hash >> 13n)) * 0xc2b2ae35n);
  return Number(hash ^ (hash >> 16n));
}

/** Makes the size and the checksum right again, as the docs define them. */
export function reseal(words) {
  words[8] = words.byteLength;
  words[words.length - 1] = murmur3(words.subarray(14 + 2 * words[12], -1), murmur3(words.subarray(0, 14), 0));
  return words;
}

export const store = async (structure) => new Uint32Array((await structure.device.serializeAsync(structure)).buffer);

/** A small structure of each kind, with the inputs that update it. */
export async function samples(rig) {
  const geometries = [rig.triangles(soup(20, 1, 1)), rig.triangles([...A.with(0, NaN), ...A], { flags: 0 })];
  const blas = rig.blas(geometries);
  const instances = randomTransforms(7, 2).map((transform, i) => ({ transform, blas: i ? blas : null }));
  const all = [
    rig.blasInputs(geometries, AllowUpdate),
    rig.blasInputs(rig.boxes(range(9).flatMap((i) => UNIT_BOX.map((x) => (x + i) / 9))), AllowUpdate),
    rig.tlasInputs(instances, AllowUpdate),
  ];
  return Promise.all(all.map(async (inputs) => ({ inputs, words: await store(rig.device.build(inputs)) })));
}

export function damageTests(rig) {
  it("B40: damaged data with a repaired checksum is refused, or else traces, decodes and updates", async () => {
    const random = seededRandom(1);
    const pick = (count) => Math.floor(random() * count);
    const specials = [0, 1, 2, 0xffffffff, 0x80000000, 0x7fc00000, 0x7f800000, 0xff7fffff, 2 ** 24, 2 ** 25];
    const mutations = [
      (words, at) => words.with(at, words[at] ^ (1 << pick(32))),
      (words, at) => words.with(at, words[at] + pick(5) - 2),
      (words, at) => words.with(at, specials[pick(specials.length)]),
      (words, at) => words.with(at, words[pick(words.length)]),
      (words, at) => words.slice().copyWithin(at, pick(words.length)),
      (words, at) => Uint32Array.of(...words.subarray(0, at), ...words.subarray(Math.max(0, at + pick(57) - 28))),
      (words) => words.with(LAYOUT_VERSION_WORD, 9),
    ];
    const rays = randomRays(20, 2);
    const rounds = rig.gpu ? 40 : 1000;
    const outcomes = { refused: 0, opened: 0 };
    for (const { words: original, inputs } of await samples(rig)) {
      for (let round = 0; round < rounds; round++) {
        let words = original;
        for (let i = pick(3); i >= 0; i--) {
          words = mutations[pick(mutations.length)](
            words,
            pick(random() < 0.3 ? Math.min(50, words.length) : words.length),
          );
        }
        let structure;
        try {
          structure = rig.device.deserialize(reseal(words));
        } catch (error) {
          expect(error.message).toMatch(/^data: /);
          outcomes.refused++;
          continue;
        }
        outcomes.opened++;
        expect((await rig.trace(structure.type ? rig.tlas([{ blas: structure }]) : structure, rays)).count).toBe(20);
        await rig.device.decodeAsync(structure);
        try {
          rig.device.update(structure, inputs);
        } catch (error) {
          expect(error.message).toMatch(/an update cannot|AllowUpdate/);
        }
        await rig.validate(structure);
      }
    }
    expect(Math.min(outcomes.refused, outcomes.opened)).toBeGreaterThan(rounds / 4);
  });
}
