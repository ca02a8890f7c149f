// Selection and sections through the scene API, beside three-mesh-bvh with the scene baked into one mesh.
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import * as three from "three";
import { MeshBVH, SAH } from "three-mesh-bvh";
import { CreateSectionCapVertexData, FindSections, SelectInLasso, SelectInRectangle } from "../../../src/index.js";
import { seededRandom } from "../../support/random.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";
import { createNullEngine } from "../models/babylonScene.js";
import { loadUserScene } from "../models/userScene.js";
import { clippedEdges, lassoTriangles } from "../peers/threeCad.js";
import { bakeModel } from "../peers/threeCpu.js";

const MODELS = ["boxes", "hotel", "saw", "car", "toy-car", "sponza", "dragon", "thin-parts", "town-hall"];
const [WIDTH, HEIGHT] = [1920, 1080];
const LASSO_POINTS = 200;
const ROUND_MS = 60;

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The ms for one of the inputs, on each side: the mean over all of them, in the best pass. */
function timeEach(inputs, { rounds, clock }, ...sides) {
  const round = (ask) => () => {
    let best = Infinity;
    for (const end = clock() + ROUND_MS; clock() < end;) {
      const start = clock();
      for (const input of inputs) ask(input);
      best = Math.min(best, clock() - start);
    }
    return best / inputs.length;
  };
  return bestOf(rounds + 1, ...sides.map(round));
}

/** Looks at all of the model from outside, since the peer cannot select across the near plane. Gives the peer's matrix. */
function aimCamera({ activeCamera: camera }, { bounds: { centre, diagonal }, views: [{ forward }] }) {
  const target = Vector3.FromArray(centre);
  camera.position = target.subtract(
    Vector3.FromArray(forward)
      .normalize()
      .scale(1.1 * diagonal),
  );
  camera.setTarget(target);
  Object.assign(camera, { minZ: diagonal / 100, maxZ: 10 * diagonal });
  const [view, projection] = [camera.getViewMatrix(), camera.getProjectionMatrix()];
  const toPixels = new three.Matrix4().makeScale(WIDTH / 2, -HEIGHT / 2, 1).setPosition(WIDTH / 2, HEIGHT / 2, 0);
  return toPixels.multiply(new three.Matrix4().fromArray(projection.m)).multiply(new three.Matrix4().fromArray(view.m));
}

/** A wavering loop near the middle of the screen, with a radius of about that many pixels. */
function drawLasso(random, radius) {
  const [x, y] = [WIDTH, HEIGHT].map((size) => size / 2 + 200 * (random() - 0.5));
  const phase = 7 * random();
  return Array.from({ length: LASSO_POINTS }, (_, i) => {
    const angle = (2 * Math.PI * i) / LASSO_POINTS;
    const reach = radius * (1 + 0.3 * Math.sin(3 * angle + phase) + 0.1 * Math.sin(11 * angle) + 0.02 * random());
    return { x: x + reach * Math.cos(angle), y: y + reach * Math.sin(angle) };
  });
}

async function lassoRow(rt, bvh, toScreen, lassos, options) {
  // The peer is given no lines.
  const predicate = ({ material }) => !material?.fillMode;
  const askOurs = (lasso) => SelectInLasso(rt, lasso, { level: "faces", predicate });
  const askPeer = (lasso) => lassoTriangles(bvh, toScreen, lasso);
  const ours = lassos.map((lasso) => sum(askOurs(lasso).map(({ faceIds }) => faceIds.length)));
  const differences = lassos.map((lasso, i) => Math.abs(ours[i] - askPeer(lasso).length));
  // Baking rounds the vertices, and the peer misses a triangle that holds the whole lasso.
  const [differing, total] = [sum(differences), sum(ours)];
  const answers = { differing, total, agree: differing <= 5e-4 * total };
  const [value, peer] = await timeEach(lassos, options, askOurs, askPeer);
  return { value, peer, unit: "ms", minRatio: 2, answers, note: `${format(total / lassos.length)} faces` };
}

/** Those of some points that have none of the others in their cell of a grid, or in one next to it. */
function findStrays(points, others, cell) {
  const keyOf = (p, at) => [0, 1, 2].reduce((key, axis) => 2 ** 15 * key + Math.round(p[at + axis] / cell), 0);
  const cells = new Set();
  for (let at = 0; at < others.length; at += 3) cells.add(keyOf(others, at));
  const around = [-1, 0, 1].flatMap((x) =>
    [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((z) => 2 ** 30 * x + 2 ** 15 * y + z)),
  );
  const strays = [];
  for (let at = 0; at < points.length; at += 3) {
    const key = keyOf(points, at);
    if (!cells.has(key) && !around.some((step) => cells.has(key + step)))
      strays.push(new three.Vector3().fromArray(points, at));
  }
  return strays;
}

function isOnPath(point, path, gap) {
  const [side, foot] = [new three.Line3(), new three.Vector3()];
  return path.some(
    (end, i) =>
      i > 0 &&
      side
        .set(path[i - 1], end)
        .closestPointToPoint(point, true, foot)
        .distanceTo(point) <= gap,
  );
}

/** Two planes square to each axis and two oblique ones, through the middle half of the model. */
function choosePlanes({ bounds: { centre, size } }, random) {
  return Array.from({ length: 8 }, (_, i) => {
    const normal = Vector3.FromArray([0, 1, 2].map((axis) => (i < 6 ? +(axis === i % 3) : random() - 0.5))).normalize();
    const point = Vector3.FromArray(centre.map((middle, axis) => middle + ((random() - 0.5) * size[axis]) / 2));
    const ours = Plane.FromPositionAndNormal(point, normal);
    return { ours, theirs: new three.Plane(new three.Vector3().copy(normal), ours.d) };
  });
}

async function sectionRows(rt, bvh, model, planes, options) {
  const ends = new three.BufferAttribute(new Float32Array(3e6), 3);
  const askOurs = ({ ours }) => FindSections(rt, ours);
  const askPeer = ({ theirs }) => clippedEdges(bvh, theirs, ends);
  const cuts = planes.map(askOurs);
  const loopsOf = (sections) => sections.flatMap(({ loops }) => loops);
  let [differing, total] = [0, 0];
  for (const [i, plane] of planes.entries()) {
    const ours = loopsOf(cuts[i]).flatMap(({ positions }) => [...positions]);
    const theirs = ends.array.subarray(0, 3 * askPeer(plane));
    const cell = model.bounds.diagonal / 4096;
    // A wall that is listed twice is cut once, so the other listing's points are only on our segments.
    const paths = loopsOf(cuts[i]).map((loop) => loop.toPath());
    const missing = findStrays(theirs, ours, cell).filter(
      (point) => !paths.some((path) => isOnPath(point, path, cell)),
    );
    differing += findStrays(ours, theirs, cell).length + missing.length;
    total += theirs.length / 3;
  }
  const [value, peer] = await timeEach(planes, options, askOurs, askPeer);
  const closed = loopsOf(cuts.flat()).filter(({ isClosed }) => isClosed).length;
  const counts = [total / 2, closed, loopsOf(cuts.flat()).length - closed].map((count) =>
    format(count / planes.length),
  );
  const note = `${counts[0]} segments in ${counts[1]} loops and ${counts[2]} open chains`;
  const [caps] = await timeEach(cuts, options, (sections) => CreateSectionCapVertexData(sections));
  const answers = { differing, total, agree: differing <= 5e-4 * total };
  return [
    { value, peer, unit: "ms", minRatio: 2, answers, note },
    { value: caps, unit: "ms" },
  ];
}

/** The left half of the screen, which holds about half of the model. */
async function halfRows(rt, name, options) {
  const [from, to] = [{ x: 0, y: 0 }, { x: WIDTH / 2, y: HEIGHT }]; // prettier-ignore
  const side = (x, y, alongX, alongY) =>
    Array.from({ length: LASSO_POINTS / 4 }, (_, i) => ({
      x: (WIDTH / 2) * (x + (4 * alongX * i) / LASSO_POINTS) + 8 * Math.sin(i),
      y: HEIGHT * (y + (4 * alongY * i) / LASSO_POINTS),
    }));
  const lasso = [...side(0, 0, 1, 0), ...side(1, 0, 0, 1), ...side(1, 1, -1, 0), ...side(0, 1, 0, -1)];
  const atMost = name === "town-hall" ? 2 : undefined;
  const cases = [
    ["touched", () => SelectInRectangle(rt, from, to), atMost],
    ["wholly inside", () => SelectInRectangle(rt, from, to, { whollyInside: true }), atMost],
    ["touched by a lasso", () => SelectInLasso(rt, lasso), atMost],
    ["visible", () => SelectInRectangle(rt, from, to, { visibleOnly: true })],
    ["visible faces", () => SelectInRectangle(rt, from, to, { visibleOnly: true, level: "faces" })],
  ];
  const rows = [];
  for (const [title, ask, atMost] of cases) {
    const [value] = await timeEach([null], options, ask);
    const note = `${format(ask().length)} of ${format(rt.getStatistics().instanceCount)} meshes`;
    rows.push({ name: `${name}, ${title}`, value, unit: "ms", atMost, note });
  }
  return rows;
}

/** Gives the rows of a model, by the table that each goes in. */
async function measure(engine, name, options) {
  Object.assign(engine, { getRenderWidth: () => WIDTH, getRenderHeight: () => HEIGHT });
  const { scene, model } = await loadUserScene(engine, name, options);
  const bvh = new MeshBVH(bakeModel(model), { strategy: SAH, ...options.peerOptions });
  const toScreen = aimCamera(scene, model);
  const rt = scene.enableRayTracing();
  await rt.whenReadyAsync();
  const random = seededRandom(1);
  const lassos = [];
  for (const [size, radius] of Object.entries({ small: 40, large: 250 })) {
    const drawn = [0, 1, 2].map(() => drawLasso(random, radius));
    lassos.push({ name: `${name}, ${size}`, ...(await lassoRow(rt, bvh, toScreen, drawn, options)) });
  }
  const [sections, caps] = await sectionRows(rt, bvh, model, choosePlanes(model, random), options);
  const halves = ["town-hall", "saw"].includes(name) ? await halfRows(rt, name, options) : [];
  return { lassos, sections: [{ name, ...sections }], caps: [{ name, ...caps }], halves };
}

const TABLES = {
  halves: "selecting the meshes in half of the screen",
  lassos: `the faces in a lasso of ${LASSO_POINTS} points, beside three-mesh-bvh baked`,
  sections: "sections as ordered loops, beside the loose segments of three-mesh-bvh baked",
  caps: "the caps of those sections",
};

export async function cpuCad(report, options) {
  const measured = [];
  report.table(`CPU: ${TABLES.halves}`);
  for (const name of options.select(...MODELS)) {
    const engine = createNullEngine();
    await report.guard(name, async () => measured.push(await measure(engine, name, options)));
    engine.dispose();
  }
  for (const [key, title] of Object.entries(TABLES)) {
    if (key !== "halves") report.table(`CPU: ${title}`);
    const rows = measured.flatMap((one) => one[key]).map((row) => report.add(row));
    if (rows[0]?.peer) report.mean(rows, rows.length, 2);
  }
}
