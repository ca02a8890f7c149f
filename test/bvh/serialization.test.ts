import { describe, expect, it } from "vitest";
import {
  BuildFlags,
  checkMatchingIdentifier,
  readSerializedAddresses,
  remapSerializedAddresses,
} from "../../src/device/index.js";
import { LAYOUT_VERSION_WORD, murmur3, reseal, samples, store } from "../device/conformance/storedData.js";
import { useRig } from "../device/conformance/rig.js";
import { A, randomRays, randomTransforms, range, soup } from "../device/conformance/shapes.js";

const rig = useRig("cpu");
const { AllowUpdate, MinimizeMemory } = BuildFlags;

describe("damaged data", () => {
  it("has the checksum that the docs define", async () => {
    expect([murmur3([], 1), murmur3([0x87654321], 0)]).toEqual([0x514e28b7, 0xf55b516b]);
    for (const { words } of await samples(rig)) expect(reseal(words.slice())).toEqual(words);
  });

  it("is refused at every length short of the whole", async () => {
    for (const { words } of await samples(rig)) {
      for (let length = 0; length < words.byteLength; length++) {
        expect(() => rig.device.deserialize(new Uint8Array(words.buffer, 0, length))).toThrow(/^data: is truncated/);
      }
    }
  });

  it("is refused for a flipped bit in any byte outside the address list", async () => {
    for (const { words } of await samples(rig)) {
      const bytes = new Uint8Array(words.buffer);
      for (const at of range(bytes.length).filter((at) => at < 56 || at >= 56 + 8 * words[12])) {
        expect(() => rig.device.deserialize(bytes.with(at, bytes[at] ^ (1 << (at % 7))))).toThrow(/^data: /);
      }
    }
  });

  it("is named for what it is, and leaves the destination alone", async () => {
    const [{ words }] = await samples(rig);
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
});

describe("sound data", () => {
  it("opens from any offset, with other bytes after it", async () => {
    for (const { words } of await samples(rig)) {
      const padded = Uint8Array.of(9, ...new Uint8Array(words.buffer), 9, 9).subarray(1);
      remapSerializedAddresses(padded, (address) => address);
      expect(await store(rig.device.deserialize(padded))).toEqual(words);
    }
  });

  it("is left alone by a remap that forgets an address", async () => {
    const { words } = (await samples(rig))[2];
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
