import { PathTracer } from "../../../src/pure.js";
import { saveSheet, shrink, traceTo } from "../../effects/lightingRig.js";
import { withEngine } from "../harness/engine.js";
import { compareWithCascades } from "../lighting/cascades.js";
import { followIllumination, pathRate, sealedRoom } from "../lighting/measures.js";
import { hasReferences, judge, referenceScene } from "../lighting/references.js";
import { bestReflectiveShadowMap } from "../lighting/reflectiveShadowMap.js";

const QUALITIES = ["probes", "perPixel"];
const FRAMES = 60;
const BOUNCES = 8;
/** Times the references' size: 1024 by 1024, and 1920 by 1080. */
const SCALES = { cornell: 8, sponza: 10 };

/** The path tracer's rate. */
export function gpuPaths(report, { gpuImage, small, withPeer }) {
  if (small) return report.print("\nThe path tracer is not timed with --small.");
  return withEngine(async (engine) => {
    report.table(`GPU: the path tracer at ${gpuImage.join("x")}, by the clock`);
    const scene = await referenceScene(engine, "sponza", SCALES.sponza, { shadows: false });
    await report.row(`sponza: paths of ${BOUNCES} bounces, beside three-gpu-pathtracer`, async () => {
      const value = await pathRate(scene, BOUNCES, 4, 6);
      if (!withPeer) return { value, unit: "Mpaths/s" };
      const { preparePeerPaths } = await import("../peers/threePathTracer.js");
      const [{ rate, kernel }] = await (await preparePeerPaths(scene, gpuImage, BOUNCES))(6);
      return { value, peer: rate, unit: "Mpaths/s", minRatio: 2, note: `its faster kernel: ${kernel}` };
    });
  });
}

async function compareWithReference(report, engine, name, { out }) {
  const reference = judge(name);
  const percent = (title, value, atMost) => report.row(`${name}: ${title}`, () => ({ value, unit: "%", atMost }));
  const small = await referenceScene(engine, name, 1, { shadows: false });
  const tracer = new PathTracer(small, { maxBounces: 17, rayBudget: 1e8 });
  await percent("path tracer's error", reference.error(await traceTo(tracer, 4096)), 3);
  small.dispose();

  const results = {};
  for (const quality of QUALITIES) {
    const scene = await referenceScene(engine, name, SCALES[name]);
    const result = (results[quality] = await followIllumination(scene, quality, reference, FRAMES));
    const maxError = quality === "perPixel" ? 10 : name === "sponza" ? 20 : undefined;
    await percent(`${quality}, error at frame ${FRAMES}`, result.error, maxError);
    await percent(`${quality}, error in motion`, result.movingError, maxError);
    await percent(`${quality}, change between two still frames`, result.flicker, 1);
    await percent(`${quality}, way left ${FRAMES / 2} frames after a light changes`, result.wayLeft, 10);
    scene.dispose();
  }
  const images = Object.values(results).flatMap(({ image, moving }) => [shrink(image, 2), shrink(moving, 2)]);
  saveSheet(`${out}/lighting-${name}.png`, images, { columns: 2, exposure: 4 });
  if (name !== "sponza") return;
  await compareWithCascades(report, engine);
  await report.row("sponza: probes' error, beside GIRSM's at its best", async () => {
    const scene = await referenceScene(engine, name, SCALES.sponza / 2, { shadows: false });
    const { error: peer } = await bestReflectiveShadowMap(scene, reference);
    return { value: results.probes.error, peer, unit: "%", minRatio: 2 };
  });
}

/** How near the lighting comes to Cycles' pictures, and whether it leaks. */
export function gpuLightingError(report, options) {
  if (options.small) return report.print("\nThe lighting's errors are not measured with --small.");
  return withEngine(async (engine) => {
    report.table("GPU: the lighting's errors, as relative RMSE on blocks of 4 by 4 reference pixels");
    for (const quality of QUALITIES) {
      await report.row(`sealed room, ${quality}: inside over outside`, async () => {
        const { mean, brightest } = await sealedRoom(engine, quality, { size: 256, frames: FRAMES, turn: 0.5 });
        return { value: mean, unit: "%", atMost: 1, note: `brightest pixel ${brightest.toFixed(2)}%` };
      });
    }
    if (!hasReferences) return report.print("\nNo comparison with Cycles: it needs RAYTRACING_REFERENCES.");
    for (const name of options.select("cornell", "sponza")) {
      await report.guard(name, () => compareWithReference(report, engine, name, options));
    }
  });
}
