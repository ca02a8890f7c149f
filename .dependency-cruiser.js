/** From the top down. A folder imports only from those below it, so no two import each other. */
const LAYERS = [
  "bake",
  "effects",
  ...["frame", "composite", "denoise", "motion", "gbuffer", "shading", "scene", "backend"].map(
    (name) => `render/${name}`,
  ),
  "baked",
  "runtime",
  "collisions",
  "picking",
  "queries",
  "accel",
  "scene",
  "babylon",
  "device/(cpu|gpu)",
  "device/common",
  "shader",
  "bvh",
  "dxr",
  "images",
  "math",
];

const forbid = (name, from, to) => ({ name, severity: "error", from: { path: from }, to });

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, i) =>
      forbid("downward-only", `^src/${layer}/`, { path: `^src/(${LAYERS.slice(0, i + 1).join("|")})/` }),
    ),
    forbid("devices-apart", "^src/device/(cpu|gpu)/", { path: "^src/device/(cpu|gpu)/", pathNot: "^src/device/$1/" }),
    forbid("no-circle", "^src/", { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } }),
  ],
  options: { tsPreCompilationDeps: true, includeOnly: "^src/" },
};
