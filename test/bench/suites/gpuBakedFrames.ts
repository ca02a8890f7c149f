import { ToHalfFloat } from "@babylonjs/core/Misc/halfFloat.js";
import { BakedLighting } from "../../../src/pure.js";
import { laptopTime, scriptTimes } from "../frames/measure.js";
import { FRAME_SCENES } from "../frames/scenes.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";

const MAX_COST = 1.2;
const SIZE = 2048;
const PROBES = 8;

/** Drawing costs the same whatever the light, so this is noise, in a square for each mesh. No vertex is split. */
export function madeUpBake(scene) {
  const meshes = scene.meshes.filter((mesh) => mesh.getTotalVertices() > 0 && !mesh.skeleton);
  const columns = Math.ceil(Math.sqrt(meshes.length));
  const side = Math.floor(SIZE / columns);
  const geometries = new Map();
  const receivers = meshes.map((mesh, i) => {
    const { geometry } = mesh.sourceMesh ?? mesh;
    if (!geometries.has(geometry)) {
      const [positions, { minimum, maximum }] = [geometry.getVerticesData("position"), geometry.extend];
      const [low, extent] = [minimum.asArray(), maximum.subtract(minimum).length()];
      const along = (vertex, axis) => (positions[3 * vertex + axis] - low[axis]) / extent / 2;
      const uvs = new Float32Array((2 * positions.length) / 3).map((_, k) => along(k >> 1, k & 1) + along(k >> 1, 2));
      geometries.set(geometry, { sourceVertices: null, indices: null, uvs });
    }
    const places = Uint16Array.of((i % columns) * side, Math.floor(i / columns) * side, side, side, 0);
    return { mesh, geometry: geometries.get(geometry), isTwoSided: false, places };
  });
  const noise = (count) => new Uint16Array(4 * count).map(() => ToHalfFloat(0.4 + 0.1 * Math.random()));
  const { min, max } = scene.getWorldExtends();
  const spacing = max.subtract(min).scale(1 / (PROBES - 1));
  const grid = { origin: min.asArray(), spacing: spacing.asArray(), counts: [PROBES, PROBES, PROBES] };
  return {
    ...{ isOcclusionOnly: false, isPerVertex: false, width: SIZE, height: SIZE, pageCount: 1, scale: 1 },
    light: noise(SIZE * SIZE),
    directions: new Uint8Array(4 * SIZE * SIZE).fill(200),
    receivers,
    lights: scene.lights.filter((light) => light.groundColor),
    probes: { ...grid, light: noise(6 * PROBES ** 3), reach: new Uint8Array(6 * PROBES ** 3).fill(255) },
  };
}

/** What a bake adds to the whole frame, while the camera and the sun turn. */
export function gpuBakedFrames(report, options) {
  const [width, height] = options.gpuImage;
  const run = async (engine) => {
    report.table(`GPU: a baked frame at ${width}x${height}, beside the stock frame`);
    for (const name of options.select(...Object.keys(FRAME_SCENES))) {
      await report.guard(name, async () => {
        const stages = [await FRAME_SCENES[name](engine, options), await FRAME_SCENES[name](engine, options)];
        new BakedLighting(stages[0].scene, madeUpBake(stages[0].scene));
        for (const { scene } of stages) await scene.whenReadyAsync();
        const script = await scriptTimes(stages, options.small ? 60 : 200);
        const gpu = [];
        for (const { scene, step } of stages) gpu.push((await laptopTime(scene, options.small ? 12 : 30, step)).total);
        for (const [title, [baked, stock]] of Object.entries({ "laptop time": gpu, JavaScript: script })) {
          const result = { value: baked / stock, unit: "x stock", atMost: MAX_COST, note: `${format(baked)} ms` };
          await report.row(`${name}: ${title}`, () => result);
        }
        for (const { scene } of stages) scene.dispose();
      });
    }
  };
  return withEngine(run, { width, height });
}
