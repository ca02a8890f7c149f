import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateTorus } from "@babylonjs/core/Meshes/Builders/torusBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach, describe, expect, it } from "vitest";
import { planAtlasAsync } from "../../../src/bake/charts/planAtlas.js";
import { Place } from "../../../src/baked/bakeData.js";
import { setWorkerUrl } from "../../../src/device/cpu/workerUrl.js";
import { surface } from "../../bench/models/shapes.js";
import { hasModel } from "../../support/models.js";
import { seededRandom } from "../../support/random.js";
import { inspect, NO_FAULTS } from "./inspect.js";
import { modelSources, sourceOf } from "./modelSources.js";

const scene = new Scene(new NullEngine());

function use(x = 1, y = x, z = x, isTwoSided = false) {
  const matrix = Matrix.Compose(new Vector3(x, y, z), Quaternion.FromEulerAngles(1, 2, 3), new Vector3(5, 6, 7));
  return { matrix: matrix.m, isTwoSided };
}

const fromMesh = (mesh, uses = [use()]) => ({ ...sourceOf(mesh), ownUvs: [], uses });
const box = (uses?) => fromMesh(CreateBox("box", {}, scene), uses);
const ball = (uses?) => fromMesh(CreateSphere("ball", { segments: 10 }, scene), uses);
const floor = (width, height = width, uses?) => fromMesh(CreateGround("floor", { width, height }, scene), uses);

function fromArrays({ positions, indices = Array(positions.length / 3).keys() }, uses = [use()]) {
  const arrays = { positions: Float32Array.from(positions), indices: Uint32Array.from(indices) };
  return { name: "made", ...arrays, normals: null, ownUvs: [], uses };
}

/** Loose triangles in a unit cube. */
function confetti(count, side) {
  const random = seededRandom(count);
  const positions = Array.from({ length: count }, () => {
    const centre = [random(), random(), random()];
    return [...centre, ...centre, ...centre].map((value) => value + side * random());
  });
  return fromArrays({ positions: positions.flat() });
}

async function plan(sources, options = {}) {
  const result = await planAtlasAsync(sources, { size: 128, ...options });
  const found = inspect(sources, result);
  expect(found.faults).toEqual(NO_FAULTS);
  return { ...result, ...found, counts: result.layouts.map(({ charts }) => new Set(charts).size) };
}

const threadCount = () => process.report.getReport().workers.length;

afterEach(() => setWorkerUrl(null));

describe("charts", () => {
  it("cuts at creases, unrolls a tube, and fills a page evenly", async () => {
    const tube = fromMesh(CreateCylinder("tube", { tessellation: 16 }, scene));
    const ring = fromMesh(CreateTorus("ring", { tessellation: 14 }, scene));
    const shares = [];
    const found = await plan([box(), tube, floor(3), ball(), ring], { size: 256, onProgress: (s) => shares.push(s) });
    expect(found.counts.slice(0, 3)).toEqual([6, 3, 1]);
    expect(found.pageCount).toBe(1);
    expect(found.fill * found.width * found.height).toBeGreaterThan(0.55 * 256 ** 2);
    expect(found.evenShare(1.3)).toBeGreaterThan(0.97);
    expect(shares).toEqual(shares.toSorted((a, b) => a - b));
    expect(shares.at(-1)).toBe(1);
  });

  it("projects curved patches where no worker may start, with more charts than xatlas makes", async () => {
    const dome = fromArrays(surface(16, 16, (u, v) => [u, u * (1 - u) + v * (1 - v), v]));
    const unwrapped = await plan([dome]);
    setWorkerUrl("/worker.js");
    const projected = await plan([dome]);
    expect(projected.evenShare(1.3)).toBeGreaterThan(0.97);
    expect(unwrapped.chartCount).toBeLessThan(projected.chartCount);
  });

  it("welds an unindexed mesh, and splits the vertices of a welded one", async () => {
    const { positions, indices } = box();
    const points = [...indices].map((vertex) => [...positions.subarray(3 * vertex, 3 * vertex + 3)]);
    const firsts = points.map((point) => points.findIndex((other) => String(other) === String(point)));
    const soup = { positions: points.flat() };
    const { counts, layouts } = await plan([fromArrays(soup), fromArrays({ ...soup, indices: firsts })]);
    expect(counts).toEqual([6, 6]);
    expect(layouts[0].geometry.sourceVertices).toBeNull();
    expect(layouts[1].geometry.sourceVertices).toHaveLength(36 + 24 - 8);
  });

  it("keeps apart copies of a face, its back, and the turns of a ramp", async () => {
    const { positions, indices } = floor(1);
    const stacked = fromArrays({ positions, indices: [...indices, ...indices, ...indices.toReversed()] });
    const turn = (u, v) => [(0.5 + v) * Math.cos(15 * u), u, (0.5 + v) * Math.sin(15 * u)];
    expect((await plan([stacked, fromArrays(surface(40, 2, turn))])).counts[0]).toBe(3);
  });

  it("does not grow round the end of a crease", async () => {
    const tent = fromArrays(surface(8, 8, (u, v) => [u, 0.6 * Math.abs(u - 0.5) * v, v]));
    const { charts } = (await plan([tent])).layouts[0];
    const cornersOf = (t) => [...tent.indices.subarray(3 * t, 3 * t + 3)];
    const isOnRidge = (vertex) => tent.positions[3 * vertex] === 0.5 && tent.positions[3 * vertex + 2] > 0.8;
    const atRidge = [...charts].filter((_, t) => cornersOf(t).filter(isOnRidge).length === 2);
    expect(new Set(atRidge).size).toBe(2);
  });

  it("takes degenerate triangles, and sources with nothing to draw", async () => {
    const { positions, indices } = floor(1);
    const broken = fromArrays({
      positions: [...positions, NaN, 0, 0, Infinity, 1, 1],
      indices: [0, 0, 1, 0, 1, 4, ...indices, 5, 2, 3],
    });
    const others = [fromArrays({ positions: [] }), box([]), box([use(0)]), box([use(1, 0, 1), use()])];
    const { counts, evenShare } = await plan([broken, ...others]);
    expect(counts[0]).toBe(2);
    expect(evenShare(2)).toBeGreaterThan(0.99);
    await plan([box([use(0)])]);
    await plan([]);
  });

  it("lets small charts share texels only where a page cannot hold them", async () => {
    const apart = await plan([confetti(800, 0.01)]);
    expect(apart.chartCount).toBe(800);
    const crowded = [confetti(800, 0.01)];
    const result = await planAtlasAsync(crowded, { size: 32 });
    const { faults, chartCount } = inspect(crowded, result);
    expect({ ...faults, overlaps: 0 }).toEqual(NO_FAULTS);
    expect(chartCount).toBeGreaterThan(10);
  });

  it.skipIf(!hasModel("features/LanternQuantized.glb"))("charts a real model", async () => {
    const { evenShare } = await plan(await modelSources("features/LanternQuantized.glb"), { size: 256 });
    expect(evenShare(1.5)).toBeGreaterThan(0.9);
  });
});

describe("places", () => {
  it("sizes each use by its area, with room for its back", async () => {
    const random = seededRandom(1);
    const uses = Array.from({ length: 20 }, (_, i) => use(1 + 3 * random(), undefined, undefined, i % 3 === 0));
    const { evenShare, pageCount } = await plan([box(uses), floor(4, 2, [use(1, 1, 1, true)])], { size: 512 });
    expect(pageCount).toBe(1);
    expect(evenShare(1.2)).toBe(1);
  });

  it("follows a scale that is not uniform, or mirrors", async () => {
    const { evenShare } = await plan([box([use(8, 0.5, 2), use(-8, 0.5, 2)]), box([use(1, 4, 1)])], { size: 256 });
    expect(evenShare(1.1)).toBe(1);
  });

  it("adds pages for a given density, and lowers it only for a mesh that is larger than a page", async () => {
    const found = await plan([box(Array(30).fill(use())), floor(2)], { size: 64, texelsPerUnit: 8 });
    expect(found).toMatchObject({ texelsPerUnit: 8, pageCount: 6 });
    expect(found.evenShare(1.01)).toBe(1);
    const { layouts } = await plan([floor(1e6), box()], { size: 64, texelsPerUnit: 8 });
    expect(layouts[0].places[Place.Width]).toBeGreaterThan(56);
    expect(layouts[1].places[Place.Width] * layouts[1].places[Place.Height]).toBe(600);
  });

  it("gives each face of many tiny meshes a texel's centre, on the pages that they need", async () => {
    const found = await plan([box(Array(500).fill(use(0.001))), floor(1)], { size: 64 });
    expect(found.chartsOnCentres).toBe(3001);
    expect(found.pageCount).toBeLessThanOrEqual(10);
  });

  it("leaves room for a model on a floor that reaches the horizon", async () => {
    const { places } = (await plan([floor(1e4), box()], { size: 256 })).layouts[1];
    expect(places[Place.Width] * places[Place.Height]).toBeGreaterThan(0.08 * 256 ** 2);
  });

  it("does not let a long thin part lower the density of the rest", async () => {
    const { texelsPerUnit } = await plan([floor(100, 0.001), box()]);
    expect(texelsPerUnit).toBeGreaterThan(35);
    expect((await plan([floor(20, 1)])).evenShare(1.2)).toBe(1);
  });

  it("keeps the contract for random mixtures", async () => {
    const random = seededRandom(7);
    const frame = (u, v) => [(2 + v) * Math.cos(6.2 * u), 0, (2 + v) * Math.sin(6.2 * u)];
    const [ring, loose] = [fromArrays(surface(12, 1, frame)), confetti(30, 0.8)];
    const ringAndLoose = fromArrays({
      positions: [...loose.positions, ...ring.positions],
      indices: [...loose.indices, ...ring.indices.map((vertex) => vertex + 90)],
    });
    for (let round = 0; round < 20; round++) {
      const scale = () => 4 ** (2 * random() - 1);
      const uses = () => Array.from({ length: 1 + 3 * random() }, () => use(scale(), scale(), scale(), random() < 0.3));
      const sources = [box(), ringAndLoose, floor(9, 1)].map((source) => ({ ...source, uses: uses() }));
      await plan(sources, {
        size: 50 + Math.floor(100 * random()),
        texelsPerUnit: round % 2 ? undefined : 4 * scale(),
      });
    }
  });
});

describe("a mesh's own UVs", () => {
  /** A box's faces in three columns and two rows, each inset by a share of its tile. */
  function tiled(inset, change = (uvs) => uvs) {
    const source = sourceOf(CreateBox("box", {}, scene));
    const [textureUvs] = source.ownUvs;
    const uvs = textureUvs.map((value, i) => {
      const [face, inTile] = [i >> 3, inset + value * (1 - 2 * inset)];
      return i % 2 ? (Math.floor(face / 3) + inTile) / 2 : ((face % 3) + inTile) / 3;
    });
    return { ...source, ownUvs: [textureUvs, change(uvs)] };
  }

  async function isKept(source, options?) {
    const { uvs } = (await plan([source], options)).layouts[0].geometry;
    return source.ownUvs[1].every((value, i) => Math.abs(uvs[i] - value) < 1e-5);
  }

  it("keeps the first sound set", async () => {
    expect(await isKept(tiled(0.06))).toBe(true);
    expect((await plan([tiled(0.06)])).evenShare(1.1)).toBe(1);
  });

  it("judges gutters at the size that the mesh gets", async () => {
    expect(await isKept(tiled(0.02), { size: 512 })).toBe(true);
    expect(await isKept(tiled(0.02), { size: 64 })).toBe(false);
  });

  it.each([
    ["out of range", (uvs) => uvs.map((value) => value + 0.1)],
    ["not a number", (uvs) => uvs.fill(NaN, 0, 1)],
    ["overlapping", (uvs) => uvs.copyWithin(0, 8, 16)],
    ["collapsed", (uvs) => uvs.fill(0.1, 0, 8)],
    ["uneven", (uvs) => uvs.map((value, i) => (i < 8 ? 0.1 + value / 4 : value))],
  ])("refuses a set that is %s", async (_, change) => {
    expect(await isKept(tiled(0.06, change))).toBe(false);
  });

  it("moves a set in from the edge of its square, and keeps its proportions", async () => {
    const source = sourceOf(CreateGround("floor", { width: 4, height: 1 }, scene));
    const [{ places }] = (await plan([source], { texelsPerUnit: 9.9 })).layouts;
    expect([places[Place.Width], places[Place.Height]]).toEqual([42, 12]);
  });
});

describe("failures", () => {
  it.each([
    [{ indices: Uint32Array.of(0, 1, 99) }, "index 2 is 99, but it has 24 vertices"],
    [{ indices: Uint32Array.of(0, 1) }, "it has 2 indices"],
    [{ positions: new Float32Array(4) }, "its positions have 4 numbers"],
    [{ normals: new Float32Array(3) }, "it has 24 vertices, but fewer normals"],
    [{ uses: [use(NaN)] }, "its world matrix is not finite"],
  ])("names the mesh and the cause, case %#", async (change, cause) => {
    const message = `The mesh "box" cannot get a lightmap: ${cause}`;
    await expect(planAtlasAsync([floor(1), { ...box(), ...change }], { size: 64 })).rejects.toThrow(message);
  });

  it("refuses bad options, and too many pages", async () => {
    await expect(planAtlasAsync([], { size: 1e5 })).rejects.toThrow("size: must be a whole number from 16 to 8192");
    await expect(planAtlasAsync([], { size: 64, texelsPerUnit: 0 })).rejects.toThrow("texelsPerUnit: must be");
    for (const texelsPerUnit of [undefined, 100]) {
      const planning = planAtlasAsync([box(Array(2000).fill(use()))], { size: 16, texelsPerUnit });
      await expect(planning).rejects.toThrow("more than 256 pages");
    }
  });

  it("leaves no worker, when it is cancelled or done", async () => {
    await expect.poll(threadCount).toBe(0);
    const controller = new AbortController();
    let running = 0;
    const onProgress = () => {
      running = threadCount();
      controller.abort(new Error("Enough"));
    };
    await expect(planAtlasAsync([ball()], { size: 128, signal: controller.signal, onProgress })).rejects.toThrow(
      "Enough",
    );
    expect(running).toBeGreaterThan(0);
    await expect.poll(threadCount).toBe(0);
    await planAtlasAsync([ball()], { size: 128 });
    await expect.poll(threadCount).toBe(0);
  });
});
