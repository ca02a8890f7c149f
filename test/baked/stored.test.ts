import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { FromHalfFloat } from "@babylonjs/core/Misc/halfFloat.js";
import { RGBE_ReadHeader, RGBE_ReadPixels } from "@babylonjs/core/Misc/HighDynamicRange/hdr.js";
import { beforeEach, expect, it } from "vitest";
import { ApplyBakedLightingAsync } from "../../src/baked/index.js";
import { VERSION } from "../../src/baked/stored/format.js";
import { matchBake } from "../../src/baked/stored/match.js";
import { readBakeAsync } from "../../src/baked/stored/read.js";
import { BakedLighting } from "../../src/pure.js";
import { useEngine } from "../effects/shadowRig.js";
import { decodePicture, pixelAt } from "../support/pictures.js";
import { bakeData, colorOf, halves, paint, probeRow, receiver, split, Stage, times, whole } from "./stage.js";

const shared = useEngine();

/** Three meshes have one name. The fixtures were saved from this, so it must not change. */
function build(order = (steps) => steps) {
  const stage = new Stage(shared.engine);
  const parts = {};
  const steps = [
    () => (parts.copy = stage.instance((parts.first = stage.plane(-3)), -2)),
    () => (parts.second = stage.plane(-1)),
    () =>
      (parts.thin = stage.plane(0, stage.matte, "thin \u{1f332}")).thinInstanceAdd(
        [1, 2].map((x) => Matrix.Translation(x, 0, 0)),
      ),
    () => (parts.sky = new HemisphericLight("light", Vector3.Up(), stage.scene)),
    () => new PointLight("light", Vector3.Zero(), stage.scene),
  ];
  for (const step of order(steps)) step();
  const { first, copy, second, thin, sky } = parts;
  const geometry = split();
  const receivers = [
    receiver(first, 0, geometry),
    receiver(copy, 1, geometry),
    receiver(second, 2, whole(), true),
    receiver(thin, [4, 7]),
  ];
  const data = bakeData(receivers, {
    scale: 0.5,
    lights: [sky],
    directions: Uint8Array.from(paint((cell, x, y) => [30 * cell, 80 * x, 80 * y, 0])),
    probes: probeRow(
      (x, face) => [x, face, 0.5, 1],
      (x, face) => 40 * face + x,
    ),
  });
  return { ...parts, stage, scene: stage.scene, data };
}

const plain = ({ receivers, lights, ...data }) => ({
  ...data,
  geometries: undefined,
  receivers: receivers.map((one) => ({ ...one, mesh: one.mesh.uniqueId })),
  lights: lights.map(({ uniqueId }) => uniqueId),
});
const open = async (scene, file) => matchBake(scene, await readBakeAsync(new Blob([file])));

let bytes;
beforeEach(async () => {
  const { scene, data } = build();
  bytes ??= await new BakedLighting(scene, data).saveAsync();
});

it("finds every mesh and light again, whatever the order of loading", async () => {
  const { scene, data } = build((steps) => steps.reverse());
  expect(plain(await open(scene, bytes))).toEqual(plain(data));
});

it("opens the file of every version", async () => {
  const pathOf = (version) => `test/baked/version${version}.bake`;
  if (process.env.RAYTRACING_NEW_FIXTURE && !existsSync(pathOf(VERSION))) writeFileSync(pathOf(VERSION), bytes);
  const { scene, data } = build();
  for (let version = 1; version <= VERSION; version++) {
    expect(plain(await open(scene, readFileSync(pathOf(version))))).toEqual(plain(data));
  }
});

it("keeps any light to within 0.4%", async () => {
  const { scene, data } = build();
  const light = Uint16Array.from({ length: 0x7c00 }, (_, half) => half);
  const saved = await new BakedLighting(scene, {
    ...data,
    light,
    directions: null,
    height: light.length / 128,
  }).saveAsync();
  const read = (await open(scene, saved)).light;
  expect(light.filter((half, i) => Math.abs(FromHalfFloat(read[i]) / FromHalfFloat(half) - 1) > 0.004).length).toBe(0);
});

it("takes a view, a buffer or a blob, and replaces the bake that is there", async () => {
  const { scene, first } = build();
  const padded = Uint8Array.of(0, ...bytes, 0);
  let applied;
  for (const file of [padded.subarray(1, -1), bytes.buffer, new Blob([bytes])]) {
    applied = await ApplyBakedLightingAsync(scene, file);
    expect(first.getTotalVertices()).toBe(6);
  }
  applied.dispose();
  expect(first.getTotalVertices()).toBe(4);
});

it("refuses other data, damage and newer versions", async () => {
  const { scene, first } = build();
  const refuses = (file, message) =>
    expect(ApplyBakedLightingAsync(scene, file).then(Boolean)).rejects.toThrow(message);
  const edited = (at, change) => bytes.map((byte, i) => (i === at ? change(byte) : byte));
  for (const other of [undefined, "scene.bake", new Uint8Array(), edited(0, () => 0)])
    await refuses(other, /not a saved bake/);
  await refuses(
    edited(7, () => 2),
    /version 2.*newer/,
  );
  await refuses(
    edited(7, () => 0),
    /damaged/,
  );
  // A few bits do not count, such as gzip's date, or which of two equal runs it copies.
  const intact = await readBakeAsync(new Blob([bytes]));
  for (let at = 8; at < bytes.length; at += 13) {
    const read = await readBakeAsync(new Blob([edited(at, (byte) => byte ^ 1)])).catch(String);
    expect(read).toEqual(typeof read === "string" ? "Error: bytes: are damaged" : intact);
  }
  await refuses(
    edited(bytes.length - 6, (byte) => byte ^ 1),
    /damaged/,
  );
  for (const end of [7, 8, 100, -1]) await refuses(bytes.subarray(0, end), /damaged/);
  const body = gunzipSync(bytes.subarray(8));
  for (const other of [body.subarray(0, -1), Buffer.concat([body, body]), "{}\0"]) {
    await refuses(Buffer.concat([bytes.subarray(0, 8), gzipSync(other)]), /damaged/);
  }
  expect(first.getTotalVertices()).toBe(4);
  scene.dispose();
  await refuses(bytes, /disposed/);
});

const nudge = (mesh, step) =>
  mesh.setVerticesData(
    "position",
    mesh.getVerticesData("position").map((value, i) => value + (i === 4 ? step : 0)),
  );

it.each([
  ["a vertex has moved", ({ thin }) => nudge(thin, 0.001), /"thin .*" has other vertices/],
  ["a face is turned", ({ thin }) => thin.setIndices([0, 2, 1, 0, 2, 3]), /"thin .*" has other vertices or faces/],
  ["a mesh is gone", ({ thin }) => thin.dispose(), /"thin .*" is missing/],
  ["one of three namesakes is gone", ({ second }) => second.dispose(), /"plane" is missing/],
  ["the first mesh has moved", ({ first }) => (first.position.y = 0.01), /"plane" has moved/],
  ["a mesh has turned", ({ thin }) => (thin.rotation.y = 0.01), /"thin .*" has moved/],
  [
    "a thin instance has moved",
    ({ thin }) => thin.thinInstanceSetMatrixAt(1, Matrix.Identity()),
    /"thin .*" has moved/,
  ],
])("names the mesh and changes nothing when %s", async (_, change, message) => {
  const built = build();
  const old = await ApplyBakedLightingAsync(built.scene, bytes);
  const geometries = () => built.scene.geometries.map(({ uniqueId }) => uniqueId);
  change(built);
  const before = geometries();
  await expect(ApplyBakedLightingAsync(built.scene, bytes).then(Boolean)).rejects.toThrow(message);
  expect(geometries()).toEqual(before);
  old.dispose();
});

it("overlooks the last bits of a position", async () => {
  const { scene, thin } = build();
  nudge(thin, 1e-7);
  expect((await open(scene, bytes)).receivers).toHaveLength(4);
});

it("writes images that others read, with each mesh's light at its coordinates", async () => {
  const { stage, first, second, thin, data } = build();
  const light = halves(paint((cell, _, y) => [...times(colorOf(cell), y + 1), 0.25]));
  const bake = stage.bake(data.receivers, { light, scale: 0.5 });
  const read = async (options) =>
    Promise.all(
      (await bake.exportLightmapsAsync(options)).map(async (file) => new Uint8Array(await file.arrayBuffer())),
    );
  const hdrs = (await read()).map((file) => RGBE_ReadPixels(file, RGBE_ReadHeader(file)));
  const pngs = (await read({ format: "png", exposure: 0.25 })).map(decodePicture);
  for (const [mesh, thinIndex, cell, side] of [
    [first, 0, 0, 0],
    [second, 0, 3, 1],
    [thin, 1, 7, 0],
  ]) {
    const { page, uvs, backOffset } = bake.getLightmapCoordinates(mesh, thinIndex);
    const positions = mesh.getVerticesData("position");
    for (let vertex = 0; vertex < mesh.getTotalVertices(); vertex++) {
      const [x, y] = [16 * (uvs[2 * vertex] + side * backOffset), 4 * (1 - uvs[2 * vertex + 1])].map(Math.floor);
      const color = times(colorOf(cell), positions[3 * vertex + 1] > 0 ? 2 : 0.5);
      color.forEach((value, k) => {
        expect(Math.abs(hdrs[page][3 * (16 * y + x) + k] - value)).toBeLessThan(Math.max(...color) / 128);
        expect(pixelAt(pngs[page], x, y)[k]).toBe(Math.round(255 * Math.min(value / 4, 1) ** (1 / 2.2)));
      });
    }
  }
  expect(bake.getLightmapCoordinates(stage.plane(3))).toBeNull();
  expect(() => bake.getLightmapCoordinates(thin, 2)).toThrow(/thinIndex/);
  await expect(read({ format: "exr" })).rejects.toThrow(/format/);
  const [occlusion] = await stage.bake([], { light, isOcclusionOnly: true }).exportLightmapsAsync({ format: "png" });
  expect(pixelAt(decodePicture(new Uint8Array(await occlusion.arrayBuffer())), 0, 0)).toEqual([136, 136, 136, 255]);
  await expect(bake.saveAsync()).rejects.toThrow(/disposed/);
});
