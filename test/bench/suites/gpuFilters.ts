import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { packRays } from "../../support/scenes.js";
import { compareAnswers, distances } from "../harness/answers.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { sampledIndex } from "../models/rays.js";
import { stillScene, STILLS } from "../stills/scenes.js";

const FILTERS = { alphaTest: true, clipPlanes: true };
const CASTS = 10_000;

function raysThroughPixels(camera, [width, height]) {
  const toWorld = Matrix.Invert(camera.getViewMatrix().multiply(camera.getProjectionMatrix()));
  return Array.from({ length: width * height }, (_, i) => {
    const [x, y] = [(2 * ((i % width) + 0.5)) / width - 1, (2 * (Math.floor(i / width) + 0.5)) / height - 1];
    const direction = Vector3.TransformCoordinates(new Vector3(x, y, 0.5), toWorld).subtractInPlace(camera.position);
    return new Ray(camera.position, direction.normalize(), 1e9);
  });
}

async function filterRow(engine, name, backend, options) {
  const scene = await stillScene(engine, name, options.cpuImage);
  const [eye, target] = ["eye", "target"].map((key) => Vector3.FromArray(STILLS[name].camera[key]));
  scene.clipPlane = Plane.FromPositionAndNormal(
    target,
    eye.subtract(target).addInPlace(target.subtract(eye).cross(Vector3.Up()).scale(8)),
  );
  const rt = scene.enableRayTracing({ backend });
  await rt.whenReadyAsync({ batches: true, alphaTest: true });
  const list = raysThroughPixels(scene.activeCamera, options.cpuImage);
  const rays = packRays(list);
  const time = (some, filters) => () => elapsed(() => rt.traceRaysAsync(some, filters));
  const found = distances(await rt.traceRaysAsync(rays, FILTERS));
  await rt.traceRaysAsync(rays);
  const [value, plain, single] = await bestOf(
    options.rounds,
    time(rays, FILTERS),
    time(rays),
    time(rays.slice(0, 8), FILTERS),
  );
  const count = Math.min(CASTS, list.length);
  const cast = Array.from({ length: count }, (_, i) => rt.castRay(list[sampledIndex(i, count, list.length)], FILTERS));
  const bounds = { diagonal: Vector3.Distance(eye, target) };
  const answers = compareAnswers(
    { bounds },
    found,
    cast.map(({ hit, distance }) => (hit ? distance : -1)),
  );
  scene.dispose();
  return {
    value,
    peer: plain,
    unit: "ms",
    answers,
    note: `${format(list.length)} rays; one ray takes ${format(single)} ms`,
  };
}

/** Batches with `alphaTest` and `clipPlanes`, on a model with cut-outs and on a room. Casts check the answers. */
export function gpuFilters(report, options) {
  return withEngine(async (engine) => {
    report.table("Batches with alpha tests and a clip plane, beside the same rays without");
    for (const name of options.select("transmission", "interior")) {
      for (const backend of ["gpu", "cpu"]) {
        await report.row(`${name}, ${backend}`, () => filterRow(engine, name, backend, options));
      }
    }
  });
}
