import { join } from "node:path";
import { installAside } from "../../../scripts/installAside.js";
import { manifestOf } from "../../package/install.js";

const isBabylon = (name) => name.startsWith("@babylonjs/");

/** Sends every import of Babylon to the newest. */
export const newestBabylon = {
  name: "newest-babylon",
  enforce: "pre",
  resolveId(id) {
    const folder = process.env.RAYTRACING_NEWEST_BABYLON;
    return folder && isBabylon(id) ? this.resolve(id, join(folder, "package.json")) : null;
  },
};

/** Babylon's other packages come too, since they would import the core that lies beside them. */
export default function setup(project) {
  const { devDependencies, peerDependencies } = manifestOf(".");
  const ranges = Object.entries({ ...devDependencies, ...peerDependencies }).filter(([name]) => isBabylon(name));
  const folder = installAside("babylon", Object.fromEntries(ranges));
  if (!folder) return;
  const { version } = manifestOf(join(folder, "node_modules/@babylonjs/core"));
  console.log(`The newest Babylon is ${version}.`);
  process.env.RAYTRACING_NEWEST_BABYLON = folder;
  project.provide("babylonRoot", folder);
}
