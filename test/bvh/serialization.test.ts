import { describe, expect, it } from "vitest";
import {
  BuildFlags,
  checkMatchingIdentifier,
  readSerializedAddresses,
  remapSerializedAddresses,
} from "../../src/device.js";
import { useRig } from "../conformance/rig.js";
import { A, randomRays, randomTransforms, range, soup, UNIT_BOX } from "../conformance/shapes.js";
import { seededRandom } from "../support/random.js";

const rig = useRig("cpu");
const { AllowUpdate, MinimizeMemory } = BuildFlags;
const LAYOUT_VERSION_WORD = 5;

/** MurmurHash3 over whole words, in BigInt so as to share no trick with the source. */
function murmur3(words, seed) {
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
function reseal(words) {
  words[8] = words.byteLength;
  words[words.length - 1] = murmur3(words.subarray(14 + 2 * words[12], -1), murmur3(words.subarray(0, 14), 0));
  return words;
}

const store = async (structure) => new Uint32Array((await rig.device.serializeAsync(structure)).buffer);

/** A small structure of each kind, with the inputs that update it. */
async function samples() {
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

describe("damaged data", () => {
  it("has the checksum that the docs define", async () => {
    expect([murmur3([], 1), murmur3([0x87654321], 0)]).toEqual([0x514e28b7, 0xf55b516b]);
    for (const { words } of await samples()) expect(reseal(words.slice())).toEqual(words);
  });

  it("is refused at every length short of the whole", async () => {
    for (const { words } of await samples()) {
      for (let length = 0; length < words.byteLength; length++) {
        expect(() => rig.device.deserialize(new Uint8Array(words.buffer, 0, length))).toThrow(/^data: is truncated/);
      }
    }
  });

  it("is refused for a flipped bit in any byte outside the address list", async () => {
    for (const { words } of await samples()) {
      const bytes = new Uint8Array(words.buffer);
      for (const at of range(bytes.length).filter((at) => at < 56 || at >= 56 + 8 * words[12])) {
        expect(() => rig.device.deserialize(bytes.with(at, bytes[at] ^ (1 << (at % 7))))).toThrow(/^data: /);
      }
    }
  });

  it("is named for what it is, and leaves the destination alone", async () => {
    const [{ words }] = await samples();
    const blas = rig.blas(rig.triangles(A));
    const open = (data) => () => rig.device.deserialize(data, blas);
    expect(open(new Uint8Array(999))).toThrow(/not a serialised acceleration structure/);
    expect(open(reseal(words.with(4, 2)))).toThrow(/format version 2/);
    expect(open(words.with(40, 1))).toThrow(/checksum/);
    expect(open(words.with(9, 1))).toThrow(/truncated/);
    expect(open(reseal(words.with(17, 2 ** 24)))).toThrow(/counts/);
    expect(open("text")).toThrow(/data: must be/);
    expect(() => readSerializedAddresses(words.with(12, 0xffffffff))).toThrow(/damaged/);
    expect((await rig.hit(rig.tlas([{ blas }]))).t).toBe(2);
  });

  it("with a repaired checksum is refused, or else traces, decodes and updates", async () => {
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
    const outcomes = { refused: 0, opened: 0 };
    for (const { words: original, inputs } of await samples()) {
      for (let round = 0; round < 1000; round++) {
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
    expect(Math.min(outcomes.refused, outcomes.opened)).toBeGreaterThan(300);
  });
});

describe("sound data", () => {
  it("opens from any offset, with other bytes after it", async () => {
    for (const { words } of await samples()) {
      const padded = Uint8Array.of(9, ...new Uint8Array(words.buffer), 9, 9).subarray(1);
      remapSerializedAddresses(padded, (address) => address);
      expect(await store(rig.device.deserialize(padded))).toEqual(words);
    }
  });

  it("is left alone by a remap that forgets an address", async () => {
    const { words } = (await samples())[2];
    const before = words.slice();
    expect(() => remapSerializedAddresses(words, (_, index) => (index < 4 ? 256 : undefined))).toThrow(/remap/);
    expect(words).toEqual(before);
  });

  it.each([0, 1, 3, 4, 7, 8, 9, 29, 33, 2000])(
    "with nodes of another layout gets a new tree: %i primitives",
    async (count) => {
      const inOtherLayout = async (structure) => {
        const words = await store(structure);
        // The tree is what the size in memory has beside the records.
        const treeWords = words[10] / 4 - count * (structure.type ? 12 : 28);
        const foreign = Uint32Array.from([...words.subarray(0, -1 - treeWords), 1, 2, 3, 0]);
        foreign[LAYOUT_VERSION_WORD] = 0x7fff;
        expect(checkMatchingIdentifier(foreign)).toBe(0);
        return rig.device.deserialize(reseal(foreign));
      };
      const triangles = soup(count, 1, 3 / Math.cbrt(count)).map((x, i) => (i === 18 ? NaN : x));
      const inputs = rig.blasInputs(rig.triangles(triangles), AllowUpdate | MinimizeMemory);
      const blas = await inOtherLayout(rig.device.build(inputs));
      for (const each of [blas, rig.device.update(rig.device.clone(blas), inputs)]) {
        await rig.expectBruteForce(
          rig.tlas([{ blas: each }]),
          [{ triangles }],
          randomRays(600, 2),
          Math.min(count, 20),
        );
      }

      const small = rig.blas(rig.triangles(A));
      const instances = randomTransforms(count, 3, 0.5, 1.5 / Math.cbrt(count)).map((transform, i) => {
        return i === 2 ? { triangles: [] } : { transform, blas: small, triangles: A };
      });
      await rig.expectBruteForce(
        await inOtherLayout(rig.tlas(instances)),
        instances,
        randomRays(count < 100 ? 400 : 40, 4),
        Math.min(count, 1),
      );
    },
  );
});
