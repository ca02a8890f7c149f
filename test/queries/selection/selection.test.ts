import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Frustum } from "@babylonjs/core/Maths/math.frustum.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { describe, expect, it } from "vitest";
import { EnableRayTracedPicking, SelectInFrustum, SelectInLasso, SelectInRectangle } from "../../../src/index.js";
import { RandomScene } from "../../support/randomScene.js";
import { createMesh, createNullEngine, createScene, translations } from "../../support/scenes.js";
import { worldTriangles } from "../reference.js";
import { amongPlanes, bruteForce, isInPolygon, keysOf, onScreen } from "./reference.js";

const { CreateBox, CreatePlane, CreateSphere } = MeshBuilder;
const LEVELS = ["meshes", "thinInstances", "faces"];
const at = (x, y) => ({ x, y });
const namesOf = (selection) => selection.map(({ mesh }) => mesh.name);

function place(mesh, ...position) {
  mesh.position.set(...position);
  return mesh;
}

/** Each bit of the seed changes one thing about the engine or the camera. */
function randomView(seed) {
  const engine = createNullEngine({ renderWidth: 240, renderHeight: 160 });
  Object.defineProperty(engine, "useReverseDepthBuffer", { value: !!(seed & 2) });
  engine.isNDCHalfZRange = !!(seed & 4);
  engine.getHardwareScalingLevel = () => [1, 0.5, 2][seed % 3];
  const scene = createScene(engine, { rightHanded: !!(seed & 1) });
  const random = new RandomScene(scene, seed);
  const camera = scene.activeCamera;
  camera.position = random
    .vector(1)
    .normalize()
    .scale(random.choose([1.5, 6, 14]));
  camera.setTarget(random.vector(1));
  camera.minZ = 0.3 + random.random();
  camera.maxZ = seed & 8 && !(seed & 16) ? 0 : camera.position.length() + 3;
  if (seed & 16) Object.assign(camera, { mode: 1, orthoLeft: -7, orthoRight: 5, orthoBottom: -4, orthoTop: 6 });
  if (seed % 5 < 2) camera.viewport = new Viewport(0.2, 0.1, 0.7, 0.6);
  const [width, height] = [240, 160].map((size) => size * engine.getHardwareScalingLevel());
  const point = () => at(width * random.random(), height * random.random());
  const blob = (count) =>
    Array.from({ length: count }, (_, i) => {
      const [angle, radius] = [(2.2 * Math.PI * i) / count, 0.35 + 0.15 * Math.sin(i / 4) + random.signed(0.03)];
      return at(width * (0.5 + radius * Math.cos(angle)), height * (0.5 + radius * Math.sin(angle)));
    });
  return { engine, scene, random, camera, point, blob };
}

const rectangleOf = (a, b) => [a, at(b.x, a.y), b, at(a.x, b.y)];

describe("selection", () => {
  it("agrees with brute force in random scenes and views", async () => {
    let [selected, refused] = [0, 0];
    for (let seed = 0; seed < 32; seed++) {
      const { engine, scene, random, camera, point, blob } = randomView(seed);
      random.place(CreateSphere("", { segments: 4, diameter: 3 }, scene));
      const rt = seed % 4 ? scene.enableRayTracing() : EnableRayTracedPicking(scene);
      if (seed % 3) await rt.whenReadyAsync();
      for (let i = 0; i < 6; i++) random.edit();
      const plane = (d) => new Plane(...random.vector(1).asArray(), d);
      Object.assign(scene, { clipPlane: plane(-1), clipPlane3: plane(-2) });
      const own = scene.meshes.find((mesh) => !mesh.material && !mesh.isAnInstance);
      if (own) own.material = Object.assign(new StandardMaterial("", scene), { clipPlane: plane(0) });
      const options = random.choose([
        {},
        { clipPlanes: true },
        { predicate: (mesh, i) => (mesh.uniqueId + i) % 5 > 0 },
      ]);

      const [from, to] = [point(), point()];
      const lasso = seed % 3 ? blob(60) : Array.from({ length: 7 }, point);
      const planes = Array.from({ length: random.choose([1, 5, 30]) }, () => plane(3 + random.signed(1)));
      const queries = [
        [(more) => SelectInFrustum(rt, camera, more), onScreen(camera, null)],
        [(more) => SelectInFrustum(rt, planes, more), amongPlanes(planes)],
        [(more) => SelectInRectangle(rt, from, to, more), onScreen(camera, rectangleOf(from, to))],
        [(more) => SelectInLasso(rt, lasso, more), onScreen(camera, lasso)],
      ];
      // Before the reference, which brings Babylon's matrices up to date.
      const modes = LEVELS.flatMap((level) => [false, true].map((whollyInside) => ({ level, whollyInside })));
      const answers = queries.map(([select]) => modes.map((mode) => keysOf(select({ ...options, ...mode }))));
      const faces = worldTriangles(scene);
      for (const [i, [, placeOf]] of queries.entries()) {
        const expected = bruteForce(faces, placeOf, options);
        expect(answers[i], `seed ${seed}, query ${i}`).toEqual(
          modes.map((mode) => expected(mode.level, mode.whollyInside)),
        );
        selected += answers[i][5].length;
        refused += faces.length - answers[i][4].length;
      }
      engine.dispose();
    }
    expect(Math.min(selected, refused)).toBeGreaterThan(5000);
  });

  it("takes in a rectangle of no size the face that a pick hits", () => {
    let hits = 0;
    // Stock's picking rays are wrong under reverse depth.
    for (const seed of [0, 1, 5, 8, 16, 21]) {
      const { engine, scene, point } = randomView(seed);
      const rt = scene.enableRayTracing();
      CreateSphere("", { segments: 6, diameter: 5 }, scene);
      for (let i = 0; i < 20; i++) {
        const p = point();
        const { hit, pickedMesh, thinInstanceIndex, subMeshId, faceId, pickedPoint } = scene.pick(p.x, p.y);
        if (!hit || onScreen(scene.activeCamera, null)([pickedPoint.asArray()]) === "out") continue;
        const key = `${pickedMesh.uniqueId}/${thinInstanceIndex}/${subMeshId}/${faceId}`;
        expect(keysOf(SelectInRectangle(rt, p, p, { level: "faces" }))).toContain(key);
        expect(keysOf(SelectInRectangle(rt, p, p, { level: "faces", visibleOnly: true }))).toEqual([key]);
        hits++;
      }
      engine.dispose();
    }
    expect(hits).toBeGreaterThan(25);
  });

  it("takes the planes that Babylon gives, with a far plane at infinity", () => {
    const scene = createScene();
    const rt = scene.enableRayTracing();
    for (const z of [-20, 0, 1e6]) place(CreateBox(`${z}`, {}, scene), 0, 0, z);
    const camera = Object.assign(scene.activeCamera, { maxZ: 0 });
    const planes = Frustum.GetPlanes(camera.getViewMatrix().multiply(camera.getProjectionMatrix()));
    expect(namesOf(SelectInFrustum(rt, planes))).toEqual(["0", "1000000"]);
    // Touching counts, from inside and from outside.
    expect(namesOf(SelectInFrustum(rt, [new Plane(0, 0, -1, -0.5)]))).toEqual(["-20", "0"]);
    expect(namesOf(SelectInFrustum(rt, [new Plane(0, 0, -1, 0.5)], { whollyInside: true }))).toEqual(["-20", "0"]);
  });

  it("builds no tree for what is wholly inside or outside, and lists in the scene's order", () => {
    const scene = createScene();
    const rt = scene.enableRayTracing();
    const spheres = [2, -2, 1, -1].map((x) => place(CreateSphere(`${x}`, { segments: 3 }, scene), x, 0, 0));
    spheres[2].thinInstanceSetBuffer("matrix", translations([0, 1, 0], [-3, 1, 0], [1, -1, 0]));
    const select = (level) => SelectInLasso(rt, [at(100, 0), at(200, 0), at(200, 200), at(100, 200)], { level });
    expect(select().map(({ mesh, thinInstanceIndex }) => `${mesh.name}:${thinInstanceIndex}`)).toEqual([
      "2:-1",
      "1:0",
      "1:2",
    ]);
    expect([...select("faces")[0].faceIds]).toEqual([...Array(spheres[0].getTotalIndices() / 3).keys()]);
    expect(rt.getStatistics().blasCount).toBe(0);
  });

  it("honours masks, hidden meshes, wireframes and the clip planes of each submesh, and skips broken faces", () => {
    const scene = createScene();
    const rt = scene.enableRayTracing();
    const select = (options) => SelectInFrustum(rt, scene.activeCamera, options);
    const [masked, hidden, excluded, box] = ["masked", "hidden", "excluded", "box"].map((name) =>
      CreateBox(name, {}, scene),
    );
    rt.setMeshOptions(masked, { mask: 2 });
    rt.setMeshOptions(excluded, { excluded: true });
    hidden.isVisible = false;
    const wires = Object.assign(new StandardMaterial("", scene), { wireframe: true });
    const removed = Object.assign(new StandardMaterial("", scene), { clipPlane2: new Plane(0, 1, 0, 5) });
    box.material = Object.assign(new MultiMaterial("", scene), { subMaterials: [removed, wires] });
    box.subMeshes = [];
    for (const i of [0, 1]) new SubMesh(i, 0, 24, 30 * i, i ? 6 : 30, box);
    expect(namesOf(select({ mask: 1 }))).toEqual(["box"]);
    expect(namesOf(select({ includeHidden: true }))).toEqual(["masked", "hidden", "box"]);
    const [{ faceIds, subMeshIds }] = select({ mask: 1, level: "faces", clipPlanes: true });
    expect([...faceIds, ...subMeshIds]).toEqual([10, 11, 1, 1]);

    createMesh(scene, [0, 0, 0, 1, 0, 0, 0, 1, 0, NaN, 0, 0], [0, 1, 3, 0, 1, 2, 0, 1, 9]);
    expect([...select({ level: "faces" }).at(-1).faceIds]).toEqual([1]);
  });

  it("resolves a millimetre at map coordinates", () => {
    const engine = createNullEngine({ useHighPrecisionMatrix: true });
    const scene = createScene(engine);
    const origin = new Vector3(4e5, 300, 5.5e6);
    scene.activeCamera.position.addInPlace(origin);
    for (const x of [-0.501, 0.499]) CreateBox(`${x}`, {}, scene).position = origin.add(new Vector3(x, 0, 0));
    const rt = scene.enableRayTracing();
    for (const visibleOnly of [false, true]) {
      const select = (whollyInside) =>
        namesOf(SelectInRectangle(rt, at(100, 0), at(200, 200), { visibleOnly, whollyInside }));
      expect([select(false), select(true)]).toEqual([["0.499"], []]);
    }
    engine.dispose();
    createNullEngine();
  });

  it("names a bad argument, and goes on working", () => {
    const scene = createScene();
    const rt = scene.enableRayTracing();
    CreateBox("box", {}, scene);
    const [a, b] = [at(0, 0), at(200, 200)];
    const fails = (field, call) => expect(call).toThrow(`${field}: `);
    fails("rt", () => SelectInRectangle(scene, a, b));
    fails("to", () => SelectInRectangle(rt, a, at(NaN, 0)));
    fails("points", () => SelectInLasso(rt, null));
    fails("points[1]", () => SelectInLasso(rt, [a, [1, 2], b]));
    fails("frustum", () => SelectInFrustum(rt, null));
    fails("frustum[0]", () => SelectInFrustum(rt, [{}]));
    fails("level", () => SelectInRectangle(rt, a, b, { level: "edges" }));
    fails("camera", () => SelectInRectangle(rt, a, b, { camera: scene }));
    fails("minDistance", () => SelectInRectangle(rt, a, b, { minDistance: 1 }));
    expect(() => SelectInRectangle(rt, a, b, { predicate: () => null.x })).toThrow(TypeError);
    expect([SelectInLasso(rt, []), SelectInLasso(rt, [a, b]), SelectInRectangle(rt, at(-9, 0), at(-5, 9))]).toEqual([
      [],
      [],
      [],
    ]);
    expect(namesOf(SelectInRectangle(rt, b, a))).toEqual(["box"]);
    scene.activeCamera = null;
    fails("camera", () => SelectInRectangle(rt, a, b));
  });
});

describe("selecting what is visible", () => {
  /** The keys of the faces that casts hit first at points of the lasso, `step` apart. */
  function castThrough(rt, lasso, step, options) {
    const { scene } = rt;
    const keys = new Set();
    for (let y = step / 2; y < 160; y += step) {
      for (let x = step / 2; x < 240; x += step) {
        const hit = isInPolygon(lasso, at(x, y)) && rt.castRay(scene.createPickingRay(x, y, null, null), options);
        if (hit?.hit) keys.add(`${hit.pickedMesh.uniqueId}/${hit.thinInstanceIndex}/${hit.subMeshId}/${hit.faceId}`);
      }
    }
    return keys;
  }

  it.each([0, 9, 21])("takes every face that shows at a pixel, and none that is hidden (seed %i)", (seed) => {
    const { engine, scene, random, camera, blob } = randomView(seed);
    Object.assign(camera, { maxZ: 100, viewport: new Viewport(0, 0, 1, 1) });
    for (let i = 0; i < 4; i++) random.place(CreateBox("", { size: 2 }, scene));
    scene.clipPlane = new Plane(1, 0.3, 0, -1);
    const rt = scene.enableRayTracing();
    const lasso = blob(12).map(({ x, y }) => at(60 + x / 2, 40 + y / 2));
    const options = { clipPlanes: seed > 0 };
    const select = (more) => keysOf(SelectInLasso(rt, lasso, { ...options, ...more }));
    const visible = select({ level: "faces", visibleOnly: true });
    const atPixels = castThrough(rt, lasso, 1, options);
    expect([...atPixels].filter((key) => !visible.includes(key))).toEqual([]);
    expect(visible.length).toBeLessThan(0.8 * select({ level: "faces" }).length);

    // The others must have a point in the lasso that a cast reaches.
    const faces = worldTriangles(scene);
    const eye = camera.position;
    for (const { corners } of faces.filter(({ key }) => visible.includes(key) && !atPixels.has(key))) {
      const [a, b, c] = corners.map((p) => Vector3.FromArray(p));
      const shows = () => {
        const p = Vector3.Lerp(a, Vector3.Lerp(b, c, random.random()), Math.sqrt(random.random()));
        const forward = camera.mode ? camera.getForwardRay().direction : p.subtract(eye);
        const depth = p.subtract(eye).dot(camera.getForwardRay().direction);
        const start = p.subtract(forward.scale((depth - camera.minZ) / (camera.mode ? 1 : depth)));
        return !rt.isOccluded(start, p, options);
      };
      expect(Array.from({ length: 20_000 }).some(shows)).toBe(true);
    }
    const instances = new Set(visible.map((key) => key.split("/").slice(0, 2).join("/")));
    expect(select({ visibleOnly: true })).toEqual([...instances].sort());
    engine.dispose();
  });

  it("takes faces that are far smaller than a pixel", () => {
    const scene = createScene();
    const rt = scene.enableRayTracing();
    const sphere = CreateSphere("", { segments: 24, diameter: 0.5 }, scene);
    const [{ faceIds }] = SelectInFrustum(rt, scene.activeCamera, { level: "faces", visibleOnly: true });
    const slopes = (ids) => Array.from(ids, (id) => sphere.getFacetPosition(id).z / 0.25);
    expect(Math.max(...slopes(faceIds))).toBeLessThan(0.02);
    const isFront = (z) => z < -0.1;
    expect(slopes(faceIds).filter(isFront)).toEqual(slopes(Array(sphere.getTotalIndices() / 3).keys()).filter(isFront));
  });

  it("lets meshes hide things that are not themselves selected, unless told otherwise", () => {
    const scene = createScene();
    const rt = scene.enableRayTracing();
    const wall = place(CreatePlane("wall", { size: 3 }, scene), 0, 0, -2);
    CreateBox("behind", {}, scene);
    place(CreateBox("peeping", {}, scene), 1.6, 0, 0);
    const select = (more) =>
      namesOf(SelectInFrustum(rt, [], { visibleOnly: true, predicate: (mesh) => mesh !== wall, ...more }));
    expect(select({ whollyInside: true })).toEqual(["peeping"]);
    expect(select({ occluderPredicate: (mesh) => mesh !== wall })).toEqual(["behind", "peeping"]);
    wall.material = Object.assign(new StandardMaterial("", scene), { alpha: 0 });
    expect([select(), select({ alphaTest: true })]).toEqual([["peeping"], ["behind", "peeping"]]);
    Object.assign(wall.material, { alpha: 0.5 });
    expect(select({ alphaTest: true })).toEqual(["peeping"]);
    wall.material.wireframe = true;
    expect(select()).toEqual(["behind", "peeping"]);
  });
});
