import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import * as three from "three";
import { MeshBVH, SAH } from "three-mesh-bvh";
import { MeshesOverlap, OverlapsBox, OverlapsSphere } from "../../../src/index.js";
import { seededRandom } from "../../support/random.js";
import { bakeModel } from "../peers/threeCpu.js";
import { withPlugin, withScene } from "./pickingScene.js";
import { closestPointRow, compareQueries, makePoints, pointsInBounds, queryCount } from "./queryRows.js";

const POSES = 64;

const yesOrNo = (isFound) => (isFound ? 0 : -1);

async function pointRows(report, options, rt, model, bvh) {
  const random = seededRandom(1);
  const { diagonal } = model.bounds;
  const { position } = bvh.geometry.attributes;
  const count = queryCount(options);
  const radius = 0.005 * diagonal;
  const anywhere = pointsInBounds(model, count, random);
  const near = makePoints(count, () => {
    const vertex = Math.floor(random() * position.count);
    return [0, 1, 2].map((axis) => position.getComponent(vertex, axis) + (random() - 0.5) * 6 * radius);
  });
  const row = (name, [ours, theirs], askOurs, askPeer) =>
    report.row(`${model.name}: ${name}`, () =>
      compareQueries(
        model,
        count,
        options,
        (i) => askOurs(ours[i]),
        (i) => askPeer(theirs[i]),
      ),
    );

  for (const [name, points, maxDistance] of [
    ["anywhere", anywhere, Infinity],
    ["near, within 1%", near, 2 * radius],
  ]) {
    await report.row(`${model.name}: closest point, ${name}`, () =>
      closestPointRow(rt, model, bvh, points, maxDistance, options),
    );
  }

  const sphere = new three.Sphere();
  for (const [name, points] of [
    ["anywhere", anywhere],
    ["near", near],
  ]) {
    await row(
      `sphere overlap, ${name}`,
      points,
      (point) => yesOrNo(OverlapsSphere(rt, point, radius)),
      (point) => yesOrNo(bvh.intersectsSphere(sphere.set(point, radius))),
    );
  }

  const [half, min, max] = [new Vector3().setAll(radius), new Vector3(), new Vector3()];
  const [box, identity] = [new three.Box3(), new three.Matrix4()];
  await row(
    "box overlap, near",
    near,
    (point) => yesOrNo(OverlapsBox(rt, point.subtractToRef(half, min), point.addToRef(half, max))),
    (point) => yesOrNo(bvh.intersectsBox(box.set(point, point).expandByScalar(radius), identity)),
  );
}

/** A model of one mesh against a copy of itself, a fifth of the size, in many poses. Moving it is timed too. */
async function meshRows(report, options, rt, model, bvh) {
  const random = seededRandom(2);
  const { centre, size } = model.bounds;
  const [mesh] = rt.scene.meshes;
  const copy = mesh.createInstance("copy");
  copy.scaling.scaleInPlace(0.2);
  const middle = mesh.getBoundingInfo().boundingBox.center;
  const toBaked = new three.Matrix4().fromArray(mesh.getWorldMatrix().m).invert();
  const poses = Array.from({ length: options.small ? 8 : POSES }, () => {
    copy.rotationQuaternion = Quaternion.FromEulerAngles(7 * random(), 7 * random(), 7 * random());
    copy.position.fromArray(centre.map((value, axis) => value + (random() - 0.5) * size[axis]));
    copy.position.subtractInPlace(Vector3.TransformNormal(middle, copy.computeWorldMatrix(true)));
    const world = copy.computeWorldMatrix(true).clone();
    return { world, relative: new three.Matrix4().fromArray(world.m).multiply(toBaked) };
  });
  bvh.geometry.boundsTree = bvh;
  const askOurs = (i, pairOptions) => MeshesOverlap(rt, mesh, copy.freezeWorldMatrix(poses[i].world), pairOptions);
  await report.row(`${model.name}: mesh against mesh, any`, () =>
    compareQueries(
      model,
      poses.length,
      options,
      (i) => yesOrNo(askOurs(i)),
      (i) => yesOrNo(bvh.intersectsGeometry(bvh.geometry, poses[i].relative)),
    ),
  );

  let pairs = 0;
  const onTriangles = () => void pairs++;
  const intersectsTriangles = (a, b) => void (pairs += +a.intersectsTriangle(b, undefined, true));
  const counting = (ask) => (i) => {
    pairs = 0;
    ask(i);
    return yesOrNo(pairs > 0);
  };
  await report.row(`${model.name}: mesh against mesh, all pairs`, () =>
    compareQueries(
      model,
      poses.length >> 3,
      options,
      counting((i) => askOurs(i, { onTriangles })),
      counting((i) => bvh.bvhcast(bvh, poses[i].relative, { intersectsTriangles })),
    ),
  );
}

/** Through the scene API, beside three-mesh-bvh at its fastest: the scene baked into one mesh under an SAH tree. */
export async function cpuQueries(report, options) {
  report.table("Spatial queries, beside three-mesh-bvh");
  for (const name of options.select("sponza", "dragon", "saw", "hotel", "100k")) {
    const run = (scene, model) =>
      withPlugin(scene, async (rt) => {
        const bvh = new MeshBVH(bakeModel(model), { strategy: SAH, ...options.peerOptions });
        await pointRows(report, options, rt, model, bvh);
        if (model.instances.length === 1) await meshRows(report, options, rt, model, bvh);
      });
    await report.guard(name, () => withScene(name, options, run));
  }
}
