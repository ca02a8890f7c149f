import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.js";
import { beforeEach, describe, expect, it } from "vitest";
import { CreateSectionCaps, CreateSectionCapVertexData, FindSections, RayFlags } from "../../../src/index.js";
import { hasModel, loadModel } from "../../support/models.js";
import { seededRandom } from "../../support/random.js";
import { RandomScene } from "../../support/randomScene.js";
import { createMesh, createNullEngine, createScene } from "../../support/scenes.js";
import { add, dot, norm, sub, worldTriangles } from "../reference.js";

const { CreateBox, CreateCylinder, CreatePlane, CreateSphere, CreateTorus } = MeshBuilder;
const level = (y) => new Plane(0, 1, 0, -y);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const round = (value) => +value.toFixed(4) + 0;

let scene, rt;
function useScene(...settings) {
  scene = createScene(...settings);
  rt = scene.enableRayTracing();
}
beforeEach(() => {
  useScene();
  return () => scene.getEngine().dispose();
});

/** The triangles of a box, each as three corners, with Babylon's winding. */
function box(min, max) {
  const mesh = CreateBox("", {}, scene);
  const positions = mesh.getVerticesData("position");
  const corners = [...mesh.getIndices()].map((i) => [0, 1, 2].map((k) => (positions[3 * i + k] > 0 ? max : min)[k]));
  mesh.dispose();
  return Array.from({ length: 12 }, (_, i) => corners.slice(3 * i, 3 * i + 3));
}
/** One that stands from y = -1 to 1. */
const block = (x, z, width, depth = width) => box([x, -1, z], [x + width, 1, z + depth]);
const flip = (triangles) => triangles.map(([a, b, c]) => [a, c, b]);
const meshOf = (...triangles) => createMesh(scene, triangles.flat(3), null);

/** Each triangle's area, which is positive if Babylon draws it from the side that the plane removes. */
function capAreas(sections) {
  const origin = Vector3.FromArray(sections[0]?.loops[0].positions ?? [0, 0, 0]);
  const { positions, indices } = CreateSectionCapVertexData(sections, { origin });
  return Array.from({ length: indices.length / 3 }, (_, i) => {
    const [a, b, c] = [0, 1, 2].map((k) => Vector3.FromArray(positions, 3 * indices[3 * i + k]));
    return c.subtract(a).cross(b.subtract(a)).dot(sections[0].plane.normal) / 2;
  });
}

/** The areas of the loops, the lengths of the open chains, and the area of the caps. Checks each against its points. */
function cut(plane, options) {
  const sections = FindSections(rt, plane, options);
  const loops = sections.flatMap((section) => section.loops);
  for (const loop of loops) {
    const path = loop.toPath().map((p, _, [first]) => p.subtract(first));
    const sides = path.slice(1).map((p, i) => [path[i], p]);
    expect(sum(sides.map(([p, q]) => Vector3.Distance(p, q)))).toBeCloseTo(loop.length, 6);
    const area = sum(sides.map(([p, q]) => p.cross(q).dot(sections[0].plane.normal))) / 2;
    expect(loop.isClosed ? area : 0).toBeCloseTo(loop.area, 6);
    expect(Math.max(...loop.toPath().map((p) => Math.abs(plane.dotCoordinate(p))))).toBeLessThan(1e-8);
  }
  const triangles = capAreas(sections);
  expect(Math.min(...triangles)).toBeGreaterThan(-1e-6);
  const list = (isClosed, key) =>
    loops.flatMap((loop) => (loop.isClosed === isClosed ? round(loop[key]) : [])).sort((a, b) => b - a);
  return { areas: list(true, "area"), open: list(false, "length"), cap: round(sum(triangles)) };
}

const solid = (areas, cap = sum(areas), open = []) => ({ areas: areas.map(round), open, cap: round(cap) });
const ngon = (sides, radius) => (sides / 2) * radius ** 2 * Math.sin((2 * Math.PI) / sides);

describe("sections", () => {
  it("cuts a box through its faces, edges and corners", () => {
    CreateBox("", {}, scene);
    expect(cut(level(0.2))).toEqual(solid([1]));
    expect(FindSections(rt, level(0.2))[0].loops[0].length).toBeCloseTo(4, 12);
    expect(cut(new Plane(2, 2, 2, 0))).toEqual(solid([(3 * Math.sqrt(3)) / 4]));
    expect(cut(new Plane(1, 1, 0, 0))).toEqual(solid([Math.SQRT2]));
    expect(cut(new Plane(1, 1, 1, -0.5))).toEqual(solid([Math.sqrt(3) / 2]));
    // It only touches an edge or a corner.
    for (const plane of [new Plane(1, 1, 0, -1), new Plane(1, 1, 0, 1), new Plane(1, 1, 1, -1.5)]) {
      expect(FindSections(rt, plane)).toEqual([]);
    }
  });

  it("gives a face that lies in the plane to the solid that is kept, however it is turned", () => {
    const random = new RandomScene(createScene(scene.getEngine()), 1);
    const mesh = CreateBox("", {}, scene);
    for (let i = 0; i < 24; i++) {
      mesh.position = random.vector(10);
      mesh.rotation = i < 6 ? new Vector3(i, i >> 1, 0).scale(Math.PI / 2) : random.vector(3);
      const normal = [Vector3.Up(), Vector3.Left()][i % 2].applyRotationQuaternion(mesh.rotation.toQuaternion());
      const plane = (side) => Plane.FromPositionAndNormal(mesh.position.add(normal.scale(side)), normal);
      expect([cut(plane(0.5)), cut(plane(-0.5))]).toEqual([solid([1]), solid([])]);
    }
  });

  it.each([false, true])("tells holes by their winding, with mirrors and shear (right-handed: %s)", (rightHanded) => {
    useScene(scene.getEngine(), { rightHanded });
    const torus = CreateTorus("", { diameter: 4, thickness: 2, tessellation: 16 }, scene);
    const ring = [ngon(16, 3), -ngon(16, 1)];
    expect(cut(level(0))).toEqual(solid(ring));
    expect(cut(new Plane(0, -1, 0, 0))).toEqual(solid(ring));
    expect(cut(new Plane(1, 0, 0, 0))).toEqual(solid([ngon(16, 1), ngon(16, 1)]));
    // The plane touches its top along a circle.
    expect(cut(level(1))).toEqual(solid([]));
    torus.createInstance("").scaling.set(-0.5, 1, 1);
    expect(cut(level(0))).toEqual(solid([ring[0], ring[0] / 2, ring[1] / 2, ring[1]]));
    torus.instances[0].dispose();
    const sheared = Matrix.FromValues(-1, 0, 0, 0, 0.5, 1, 0, 0, 3, 0, 1, 0, 9, 0, 0, 1);
    torus.thinInstanceAdd([Matrix.Translation(0, 5, 0), sheared, Matrix.Scaling(0, 0, 0)]);
    expect(cut(level(0))).toEqual(solid(ring));
    expect(FindSections(rt, level(0))).toMatchObject([
      { thinInstanceIndex: 1, loops: [{ isHole: false }, { isHole: true }] },
    ]);
  });

  const hollow = () => [...block(0, 0, 5), ...flip(block(1, 1, 3))];
  const halve = (triangles) =>
    triangles.flatMap(([a, b, c]) => {
      const middle = add(b, sub(c, b), 1 / 3);
      return [[a, b, middle], [a, middle, c]]; // prettier-ignore
    });
  const wall = (...corners) => {
    const [a, b] = corners.map(([x, z]) => (y) => [x, y, z]);
    return [[a(-1), b(-1), b(1)], [a(-1), b(1), a(1)]]; // prettier-ignore
  };
  const bothSides = (triangles) => [...triangles, ...flip(triangles)];
  const random = seededRandom(5);
  const jitter = (triangles) =>
    triangles.map((corners) => corners.map((p) => p.map((value) => value + 4e-6 * (random() - 0.5))));
  const everyThird = (triangles, change) =>
    triangles.flatMap((triangle, i) => (i % 3 ? [triangle] : change([triangle])));

  it.each([
    ["islands in holes", () => [hollow(), block(2, 2, 1)], solid([25, 1, -9])],
    ["a shell that is inside out", () => [flip(hollow()), flip(block(2, 2, 1))], solid([25, 1, -9])],
    ["one shell of two that is inside out", () => [hollow(), flip(block(7, 0, 2))], solid([25, 4, -9])],
    ["faces that are the wrong way round", () => [everyThird(hollow(), flip)], solid([25, -9])],
    ["a double-sided shell", () => [bothSides(hollow())], solid([25, -9])],
    ["a back with other triangles", () => [hollow(), flip(halve(hollow()))], solid([25, -9])],
    ["a shell that is listed twice", () => [hollow(), hollow()], solid([25, -9])],
    ["faces that are listed twice", () => [everyThird(hollow(), (one) => [...one, ...one])], solid([25, -9])],
    ["T-junctions", () => [everyThird(everyThird(hollow(), halve), halve)], solid([25, -9])],
    ["hairline cracks", () => [jitter(hollow())], solid([25, -9])],
    ["cracks in a double-sided shell", () => [bothSides(jitter(hollow()))], solid([25, -9])],
    ["a solid within another", () => [block(0, 0, 5), block(1, 1, 3)], solid([25, 9], 25)],
    ["a plug in a hole", () => [hollow(), block(1, 1, 3)], solid([25, 9], 25)],
    ["overlapping shells", () => [block(0, 0, 2), block(1.25, 0.75, 2)], solid([4, 4], 8 - 0.75 * 1.25)],
    ["shells with sides in one plane", () => [block(0, 0, 2), block(1.25, 0, 2)], solid([4, 4], 6.5)],
    ["a shell across a hole", () => [hollow(), block(-1, 2, 7, 0.5)], solid([25, 3.5, -9], 18.5)],
    ["solids that share a wall", () => [block(0, 0, 1), block(1, 0, 2, 1)], solid([2, 1])],
    ["solids that share an edge", () => [block(0, 0, 1), block(1, 1, 2)], solid([4, 1])],
    [
      "holes that share an edge",
      () => [block(0, 0, 5), flip(block(1, 1, 1)), flip(block(2, 2, 2))],
      solid([25, -1, -4]),
    ],
    ["fins", () => [wall([0, 0], [-2, 0]), block(0, 0, 1), wall([1, 4], [1, 1])], solid([1], 1, [3, 2])],
    ["a double-sided fin", () => [bothSides(wall([0, 0], [-2, 0])), block(0, 0, 1)], solid([1], 1, [2])],
    ["a sheet", () => [wall([0, 0], [2, 0]), wall([2, 3], [2, 0])], solid([], 0, [5])],
    ["a double-sided sheet", () => [bothSides([...wall([0, 0], [2, 0]), ...wall([2, 0], [2, 3])])], solid([], 0, [5])],
    ["a hole in a shell that is open", () => [hollow().slice(2)], solid([-9], 0, [15])],
  ])("follows %s", (_, triangles, expected) => {
    const mesh = meshOf(...triangles());
    expect(cut(level(0.3))).toEqual(expected);
    mesh.scaling.x = -1;
    mesh.rotation.y = 0.7;
    expect(cut(new Plane(0, -1, 0, -0.2))).toEqual(expected);
  });

  it("closes gaps up to the tolerance", () => {
    meshOf(wall([0, 0.5], [0, 4]), wall([0, 4], [4, 4]), wall([4, 4], [4, 0]), wall([4, 0], [0.5, 0]));
    expect(cut(level(0.3), { tolerance: 0.7 })).toEqual(solid([], 0, [15]));
    expect(cut(level(0.3), { tolerance: 0.8 })).toEqual(solid([15.875]));
    expect(cut(level(0.3), { tolerance: 100 })).toEqual(solid([15.875]));
  });

  it("joins submeshes, seams and double sides, and leaves out wireframes", () => {
    const parts = [CreateCylinder("", { tessellation: 7, subdivisions: 2, sideOrientation: Mesh.DOUBLESIDE }, scene)];
    parts.push(CreateSphere("", { segments: 6, diameter: 4 }, scene), CreatePlane("", { size: 9 }, scene));
    parts[1].position.x = 5;
    const merged = Mesh.MergeMeshes(parts, true, true, undefined, true);
    merged.subMeshes[2].materialIndex = 1;
    const subMaterials = [false, true].map((wireframe) =>
      Object.assign(new StandardMaterial("", scene), { wireframe }),
    );
    merged.material = Object.assign(new MultiMaterial("", scene), { subMaterials });
    expect(cut(level(0))).toEqual(solid([ngon(16, 2), ngon(7, 0.5)]));
  });

  it("fills the union of many blocks on a grid, and in random places", () => {
    const random = seededRandom(2);
    for (let round = 0; round < 12; round++) {
      const step = round % 2 ? 1 : 1 / 8;
      const integer = (end) => step * Math.floor((random() * end) / step);
      const blocks = Array.from({ length: 14 }, () => [integer(8), integer(8), 1 + integer(3), 1 + integer(3)]);
      const mesh = meshOf(...blocks.map((one) => block(...one)));
      mesh.rotation.y = round % 4 < 2 ? 0 : random();
      const cells = new Set(
        blocks.flatMap(([x, z, width, depth]) =>
          Array.from(
            { length: 64 * width * depth },
            (_, i) => `${8 * x + (i % (8 * width))} ${8 * z + Math.floor(i / (8 * width))}`,
          ),
        ),
      );
      for (const y of [0, 0.3, 1]) {
        const { open, cap } = cut(level(y));
        expect(open, `round ${round} at ${y}`).toEqual([]);
        expect(cap, `round ${round} at ${y}`).toBeCloseTo(cells.size / 64, 3);
      }
      mesh.dispose();
    }
  });

  it("is cut down by the other clip planes", () => {
    meshOf(hollow(), wall([0, 7], [5, 7]));
    scene.clipPlane = level(0.3);
    scene.clipPlane2 = new Plane(1, 0, 0, -3);
    expect(cut(scene.clipPlane)).toEqual(solid([25, -9], 16, [5]));
    expect(cut(scene.clipPlane, { clipPlanes: true })).toEqual(solid([9], 9, [3]));
    scene.clipPlane3 = new Plane(-2, 0, 0, 4);
    expect(cut(scene.clipPlane, { clipPlanes: true })).toEqual(solid([1, 1], 2, [1]));
    expect(FindSections(rt, level(0.31), { clipPlanes: true })).toEqual([]);
  });

  it("resolves a millimetre at map coordinates", () => {
    useScene(createNullEngine({ useHighPrecisionMatrix: true }));
    const mesh = meshOf(hollow());
    mesh.position.set(4e5 + 0.123, 300.001, 5.5e6);
    mesh.rotation.y = 1;
    expect([cut(level(301.0005)), cut(level(301.0015))]).toEqual([solid([25, -9]), solid([])]);
    const caps = CreateSectionCaps("", FindSections(rt, level(300)));
    const { minimumWorld, maximumWorld } = (caps.computeWorldMatrix(true), caps.getBoundingInfo().boundingBox);
    const { boundingBox } = (mesh.computeWorldMatrix(true), mesh.getBoundingInfo());
    expect(minimumWorld.z).toBeCloseTo(boundingBox.minimumWorld.z, 3);
    expect(maximumWorld.y).toBeCloseTo(300, 2);
    createNullEngine();
  });

  /** The length of the cut of each instance, triangle by triangle. */
  function expectLengths(plane, digits) {
    const found = FindSections(rt, plane, { tolerance: 0 });
    const expected = new Map();
    for (const { mesh, thinIndex, corners } of worldTriangles(scene)) {
      const heights = corners.map((p) => dot(plane.normal.asArray(), p) + plane.d);
      const ends = corners.flatMap((p, i) => {
        const [from, to] = [heights[i], heights[(i + 1) % 3]];
        return from < 0 !== to < 0 ? [add(p, sub(corners[(i + 1) % 3], p), from / (from - to))] : [];
      });
      const key = `${mesh.uniqueId}/${thinIndex}`;
      if (ends.length > 0) expected.set(key, (expected.get(key) ?? 0) + norm(sub(...ends)));
    }
    const keyOf = ({ mesh, thinInstanceIndex }) => `${mesh.uniqueId}/${thinInstanceIndex}`;
    expect(found.map(keyOf)).toEqual([...expected.keys()]);
    for (const section of found) {
      expect(sum(section.loops.map(({ length }) => length))).toBeCloseTo(expected.get(keyOf(section)), digits);
    }
    return found;
  }

  it("keeps every segment of random scenes as they are edited", () => {
    for (let seed = 0; seed < 20; seed++) {
      useScene(scene.getEngine());
      const random = new RandomScene(scene, seed);
      for (let i = 0; i < 3; i++, random.edit())
        expectLengths(new Plane(...random.vector(1).asArray(), random.signed(1)), 3);
    }
  });

  it.skipIf(!hasModel("bunny.glb"))("closes and fills the cuts of a scanned model", async () => {
    await loadModel(scene, "bunny.glb");
    const { min, max } = scene.getWorldExtends();
    const sections = expectLengths(
      Plane.FromPositionAndNormal(Vector3.Lerp(min, max, 0.55), new Vector3(0.1, 1, 0.2)),
      4,
    );
    const loops = sections.flatMap((section) => section.loops);
    expect(loops.every(({ isClosed }) => isClosed)).toBe(true);
    expect(sum(capAreas(sections)) / sum(loops.map(({ area }) => area))).toBeCloseTo(1, 5);
  });

  it("names a bad argument, and goes on working", () => {
    CreateBox("", {}, scene);
    const fails = (field, call) => expect(call).toThrow(`${field}: `);
    for (const plane of [null, Vector3.Up(), new Plane(0, 0, 0, 1), level(NaN)])
      fails("plane", () => FindSections(rt, plane));
    fails("rt", () => FindSections(scene, level(0)));
    fails("tolerance", () => FindSections(rt, level(0), { tolerance: -1 }));
    fails("alphaTest", () => FindSections(rt, level(0), { alphaTest: true }));
    const sections = FindSections(rt, level(0));
    fails("sections", () => CreateSectionCapVertexData(sections[0].loops));
    fails("color", () => CreateSectionCaps("", sections, { color: () => undefined }));
    fails("offset", () => CreateSectionCaps("", sections, { offset: NaN }));
    fails("origin", () => CreateSectionCaps("", sections, { origin: {} }));
    expect(scene.meshes).toHaveLength(1);
    expect(cut(level(0))).toEqual(solid([1]));
  });
});

describe("caps", () => {
  /** One mesh for each two faces of a box, as if each had its own material. */
  const split = (triangles) => [0, 4, 8].map((first) => meshOf(triangles.slice(first, first + 4)));
  const whole = (triangles) => [meshOf(triangles)];

  it.each([
    ["both", split, split],
    ["the outside", split, whole],
    ["the bore", whole, split],
    ["neither", whole, whole],
  ])("fill a tube of several meshes, with %s split by material", (_, outside, bore) => {
    outside(block(0, 0, 5));
    bore(flip(block(1, 1, 3)));
    expect(cut(level(0)).cap).toBe(16);
    // A shaft in the bore.
    split(block(2, 2, 1));
    expect(cut(level(0)).cap).toBe(17);
    expect(cut(new Plane(0.03, 1, 0.04, -0.2).normalize()).cap).toBeCloseTo(17 * Math.hypot(1, 0.05), 3);
  });

  it("leave a room of several meshes open, and fill what is in it", () => {
    split(flip(block(0, 0, 5)));
    split(block(1, 1, 2));
    meshOf(flip(block(3.5, 3.5, 1)));
    expect(cut(level(0)).cap).toBe(5);
  });

  it("fill a stud that has no underside, but not a sheet that stands apart", () => {
    const stud = (z) => block(1, z, 1).filter((corners) => corners.some((corner) => corner[2] !== z));
    meshOf(block(0, 0, 3), stud(3), stud(5));
    expect(cut(level(0))).toEqual(solid([9], 10, [3, 3]));
  });

  it.each([false, true])("face the side that is removed, and survive the plane (right-handed: %s)", (rightHanded) => {
    useScene(scene.getEngine(), { rightHanded });
    const boxes = [-2, 2].map((x) => Object.assign(CreateBox("", {}, scene), { position: new Vector3(x, 0, 0) }));
    const plane = (scene.clipPlane = new Plane(0, 0.6, 0.8, -0.1));
    const sections = FindSections(rt, plane);
    const color = ({ mesh }) => (mesh === boxes[0] ? Color3.Red() : Color3.Blue());
    const caps = CreateSectionCaps("caps", sections, { color, subMeshes: true });
    for (const [i, { position }] of boxes.entries()) {
      const ray = new Ray(position.add(plane.normal.scale(5)), plane.normal.negate());
      const hit = rt.castRay(ray, { clipPlanes: true, flags: RayFlags.CullBackFacingTriangles });
      expect([hit.pickedMesh, sections[hit.subMeshId].mesh]).toEqual([caps, boxes[i]]);
      expect(hit.distance).toBeCloseTo(4.9, 4);
      const vertex = caps.getIndices()[3 * hit.faceId];
      expect(Color3.FromArray(caps.getVerticesData("color"), 4 * vertex).equals(color(sections[i]))).toBe(true);
      expect(Vector3.FromArray(caps.getVerticesData("normal"), 3 * vertex).dot(plane.normal)).toBeCloseTo(1, 6);
      expect(hit.getTextureCoordinates().length()).toBeCloseTo(2, 5);
    }
    expect(CreateSectionCaps("none", [], {}, scene).getTotalVertices()).toBe(0);
  });
});
