// The textures that rays read, against their own texels and Babylon's picture.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { describe, expect, it, vi } from "vitest";
import { PathTracer } from "../../src/pure.js";
import { GpuImage } from "../../src/render/backend/webgpu/gpuImage.js";
import { LAYER_PAGES, PAGE_SIDE } from "../../src/render/scene/atlasLayout.js";
import { TextureTiles } from "../../src/render/scene/textureTiles.js";
import { drawLinear, lambert, meanColor, relativeError, shrink, traceTo } from "../effects/lightingRig.js";
import { addGround, useStage } from "../effects/lightingStage.js";
import { createShadingRig } from "./shadingRig.js";

const { shared, stage } = useStage();
const [CLAMP, REPEAT, MIRROR] = [0, 1, 2];
const TRILINEAR = Constants.TEXTURE_TRILINEAR_SAMPLINGMODE;

const hash = (i) => Math.imul(i ^ (Math.imul(i, 0x9e3779b1) >>> 15), 0x85ebca6b) >>> 24;
const fromSrgb = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);

/** `byteAt` gives each byte by its index. The texture keeps them as `bytes`. */
function picture(scene, width, height, { byteAt = hash, hasLevels = false, isSrgb = false, ...values } = {}) {
  const bytes = new Uint8Array(4 * width * height).map((_, i) => byteAt(i));
  const texture = RawTexture.CreateRGBATexture(bytes, width, height, scene, hasLevels, false, TRILINEAR, 0, 0, isSrgb);
  return Object.assign(texture, { bytes, gammaSpace: false, wrapU: REPEAT, wrapV: REPEAT }, values);
}

/** Bilinear filtering as the graphics APIs define it. */
function filter(texture, u, v, decode = (value) => value) {
  const { width, height } = texture.getSize();
  const wrap = (i, size, mode) => {
    const within = (i + 20 * size) % (mode === MIRROR ? 2 * size : size);
    return mode === CLAMP ? Math.min(Math.max(i, 0), size - 1) : Math.min(within, 2 * size - 1 - within);
  };
  const taps = (at, size, mode) => {
    const first = Math.floor(at * size - 0.5);
    return [first, first + 1].map((i) => [wrap(i, size, mode), 1 - Math.abs(at * size - 0.5 - i)]);
  };
  const color = [0, 0, 0];
  for (const [y, high] of taps(v, height, texture.wrapV)) {
    for (const [x, wide] of taps(u, width, texture.wrapU)) {
      for (let k = 0; k < 3; k++) color[k] += high * wide * decode(texture.bytes[4 * (y * width + x) + k] / 255);
    }
  }
  return color;
}

/** `sample(texture, places)` reads a texture that has been added at each [u, v, footprint]. */
async function createSampler(scene) {
  const { traced, run } = await createShadingRig(
    scene,
    `rtUvFootprint = a.zz;
    return mat4x4f(rtSampleAtlas(rtMap(rtMaterial(u32(a.w)), RT_MAP_BASE), a.xyxy), vec4f(), vec4f(), vec4f());`,
  );
  const grounds = new Map();
  const add = (albedoTexture) => {
    grounds.set(albedoTexture, addGround(scene, lambert(scene, 1, { albedoTexture })));
    return albedoTexture;
  };
  async function sample(texture, places) {
    await run([[0]]);
    const { id } = traced.tables.materials.use(grounds.get(texture).material);
    const results = await run(places.map(([u, v, footprint = 0]) => [u, v, footprint, id]));
    return results.map(([color]) => color.slice(0, 3));
  }
  async function worstError(texture, places, expected = ([u, v]) => filter(texture, u, v)) {
    const colors = await sample(texture, places);
    return Math.max(...places.flatMap((place, i) => expected(place).map((value, k) => Math.abs(value - colors[i][k]))));
  }
  return { traced, add, sample, worstError, remove: (texture) => grounds.get(texture).dispose() };
}

function texelCenters(texture, count) {
  const { width, height } = texture.getSize();
  return Array.from({ length: count }, (_, i) => [
    (((i * 7919) % width) + 0.5) / width,
    (((i * 613) % height) + 0.5) / height,
  ]);
}

const anywhere = Array.from({ length: 400 }, (_, i) => [((i * 0.7548777) % 1) * 5 - 2, ((i * 0.5698403) % 1) * 5 - 2]);
const corners = [0, 1].flatMap((u) => [0, 1].map((v) => [u, v]));

describe("a texture in rays", () => {
  it("keeps every byte at full size, and is the mean of its texels otherwise", async () => {
    const scene = stage();
    const { traced, add, worstError } = await createSampler(scene);
    const [large, long] = [add(picture(scene, 2500, 1800)), add(picture(scene, 8192, 3))];
    traced.fullTextureUsers.add(scene);
    for (const texture of [large, long]) {
      expect(await worstError(texture, texelCenters(texture, 2000))).toBeLessThan(0.4 / 255);
    }
    traced.fullTextureUsers.clear();
    const quarter = { getSize: () => ({ width: 625, height: 450 }) };
    const mean = ([u, v]) => {
      const parts = corners.map(([x, y]) => filter(large, u + (2 * x - 1) / 2500, v + (2 * y - 1) / 1800));
      return [0, 1, 2].map((k) => parts.reduce((sum, part) => sum + part[k] / 4, 0));
    };
    expect(await worstError(large, texelCenters(quarter, 200), mean)).toBeLessThan(1 / 255);
  });

  it("is filtered across pages and seams in every wrap mode, and decoded as Babylon decodes it", async () => {
    const scene = stage();
    const { add, worstError } = await createSampler(scene);
    const places = [...anywhere, ...corners];
    const textures = [add(picture(scene, 62, 100)), add(picture(scene, 3, 1))];
    for (const texture of textures) {
      for (const wrapU of [CLAMP, REPEAT, MIRROR]) {
        Object.assign(texture, { wrapU, wrapV: (wrapU + 1) % 3 });
        expect(await worstError(texture, places)).toBeLessThan(2 / 255);
      }
    }
    const gamma = add(picture(scene, 5, 7, { gammaSpace: true }));
    expect(await worstError(gamma, places, ([u, v]) => filter(gamma, u, v).map((x) => x ** 2.2))).toBeLessThan(0.015);
    const srgb = add(picture(scene, 16, 16, { isSrgb: true, byteAt: (i) => (167 * (i >> 2)) % 256 }));
    const decoded = ([u, v]) => filter(srgb, u, v, fromSrgb);
    expect(await worstError(srgb, places, decoded)).toBeLessThan(0.01);
  });

  it("takes the level whose texels fit the footprint, and no level reads a neighbour", async () => {
    const scene = stage();
    const { add, sample, worstError } = await createSampler(scene);
    // Red has stripes of one texel, green of four and blue of sixteen.
    const byteAt = (i) => 255 * ((i >> (2 + 2 * (i % 4))) & 1);
    const striped = add(picture(scene, 128, 64, { byteAt, hasLevels: true, uScale: 2, vScale: 4 }));
    const levels = [0, 1.9, 2.1, 7.9, 8.1, 33, 1e9].map((texels) => [0.5 / 256, 0.3, texels / 256]);
    const wrapped = (level) => 0.5 - 2 ** -(level + 1);
    const expected = [
      [0, 0, 0],
      [0, 0, 0],
      [0.5, wrapped(1), wrapped(1)],
      [0.5, wrapped(2), wrapped(2)],
      [0.5, 0.5, wrapped(3)],
      [0.5, 0.5, 0.5],
      [0.5, 0.5, 0.5],
    ];
    expect((await sample(striped, levels)).flat()).toEqual(expected.flat().map((value) => expect.closeTo(value, 2)));
    const single = add(picture(scene, 128, 64));
    expect(await worstError(single, [[0.3, 0.4, 1]])).toBeLessThan(2 / 255);

    const sizes = [
      [200, 93],
      [31, 500],
      [1, 1],
      [124, 124],
    ];
    const plain = sizes.map((size, n) =>
      add(picture(scene, ...size, { byteAt: () => 255 * (n % 2), hasLevels: true })),
    );
    const places = [...anywhere, ...corners, ...corners, ...corners].map(([u, v], i) => [u, v, 2 ** -(i % 9)]);
    for (const [n, texture] of plain.entries()) {
      expect(await worstError(texture, places, () => Array(3).fill(n % 2))).toBeLessThan(1e-3);
    }
  });

  it("stays as it is while others come and go, and is painted once", async () => {
    const scene = stage();
    const { add, remove, worstError } = await createSampler(scene);
    const [gone, kept] = [add(picture(scene, 40, 40)), add(picture(scene, 50, 30))];
    await worstError(kept, corners);
    const paint = vi.spyOn(GpuImage.prototype, "paint");
    const added = add(picture(scene, 600, 400));
    remove(gone);
    for (const texture of [kept, added]) expect(await worstError(texture, anywhere)).toBeLessThan(2 / 255);
    const painted = new Set(
      paint.mock.calls.flatMap(([, strokes]) => strokes.flatMap(({ source }) => source.uniqueId ?? [])),
    );
    expect([...painted]).toEqual([added.getInternalTexture().uniqueId]);
    paint.mockRestore();
  });

  it("may be brighter than 1, beside textures of bytes", async () => {
    const scene = stage();
    const { add, sample, worstError } = await createSampler(scene);
    const srgb = add(picture(scene, 9, 9, { isSrgb: true }));
    await sample(srgb, corners);
    const floats = Float32Array.of(500, 3, 0.001, 1);
    const bright = add(RawTexture.CreateRGBATexture(floats, 1, 1, scene, false, false, 1, Constants.TEXTURETYPE_FLOAT));
    bright.gammaSpace = false;
    expect(await sample(bright, [[0.5, 0.5]])).toEqual([[500, 3, expect.closeTo(0.001, 5)]]);
    expect(await worstError(srgb, anywhere, ([u, v]) => filter(srgb, u, v, fromSrgb))).toBeLessThan(0.01);
  });

  it("has its full size only while a path tracer is on", async () => {
    const scene = stage();
    // Stripes of one texel. The ground spans a fifth of a white one.
    const byteAt = (i) => 255 * ((i >> 2) % 2);
    const emissiveTexture = picture(scene, 2048, 1024, { byteAt, uScale: 1e-4, uOffset: 1001.5 / 2048 - 0.5e-4 });
    addGround(scene, lambert(scene, 0, { emissiveTexture, emissiveColor: Color3.White() }));
    const dispose = vi.spyOn(GpuImage.prototype, "dispose");
    const tracer = new PathTracer(scene, { maxBounces: 1 });
    for (let round = 1; round <= 2; round++) {
      tracer.isEnabled = true;
      expect(meanColor(await traceTo(tracer, 1), [0, 0.5, 1, 1])[0]).toBeGreaterThan(0.95);
      tracer.isEnabled = false;
      await drawLinear(scene);
      const freed = dispose.mock.contexts.filter(({ desc }) => desc.hasSrgbView && desc.height * desc.width >= 2 ** 22);
      expect(freed).toHaveLength(round);
    }
    dispose.mockRestore();
  });

  it("lies where Babylon draws it, under any transform", async () => {
    const scene = stage({ width: 48, height: 32 });
    const emissiveTexture = picture(scene, 4, 3, { gammaSpace: true });
    const ground = addGround(scene, lambert(scene, 0, { emissiveTexture, emissiveColor: Color3.White() }), 16);
    ground.setVerticesData("uv2", [0.1, 0.9, 1.4, 1.2, -0.2, -0.3, 1.1, 0]);
    const flipped = RawTexture.CreateRGBATexture(emissiveTexture.bytes, 4, 3, scene, false, true);
    const edits = [
      { uScale: 2, vScale: -1.5, uOffset: 0.3, vOffset: -0.6 },
      // As KHR_texture_transform loads.
      { wAng: -0.7, uRotationCenter: 0, vRotationCenter: 0, wrapU: MIRROR },
      { uAng: 0.6, vAng: -0.9, wRotationCenter: 0.2, homogeneousRotationInUVTransform: true, wrapV: CLAMP },
      { coordinatesIndex: 1 },
    ].map((values) => () => Object.assign(emissiveTexture, values));
    for (const edit of [...edits, () => (ground.material.emissiveTexture = flipped)]) {
      edit();
      await scene.whenReadyAsync();
      const drawn = shrink(await drawLinear(scene), 4);
      const tracer = new PathTracer(scene, { maxBounces: 1 });
      expect(relativeError(shrink(await traceTo(tracer, 8), 4), drawn)).toBeLessThan(0.02);
      tracer.dispose();
    }
  });
});

it("halves only as many textures as the budget asks, and gives the memory back", () => {
  const textureOf = (width) => {
    const source = { width, height: width, useMipMaps: true, samplingMode: TRILINEAR, getEngine: () => shared.engine };
    return { isReady: () => true, getInternalTexture: () => source };
  };
  const tiles = new TextureTiles();
  const settle = (textures) => {
    const used = textures.map((texture) => tiles.use(texture, true));
    tiles.settle();
    const mebibytes = (Math.ceil(tiles.pageCount / LAYER_PAGES) * LAYER_PAGES * 4 * PAGE_SIDE ** 2) / 2 ** 20;
    return { sides: used.map(({ copy }) => copy.width), mebibytes };
  };
  const textures = [...Array(12).fill(4096), 2048, 64].map(textureOf);
  expect(settle(textures).sides).toEqual([...Array(13).fill(1024), 64]);
  expect(settle(Array(30).fill(1024).map(textureOf)).mebibytes).toBe(128);
  tiles.fullSizeUsers.add(tiles);
  const { sides, mebibytes } = settle(textures);
  expect(sides).toEqual([2048, 2048, ...Array(10).fill(4096), 2048, 64]);
  expect(mebibytes).toBeLessThanOrEqual(1024);
  expect(settle(textures.slice(-2))).toEqual({ sides: [2048, 64], mebibytes: 32 });
});
