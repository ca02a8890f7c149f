// Renders the scenes of test/effects/cycles, or those named, with Blender 3.4's Cycles, and stores their pictures there.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { bundleForNode } from "../bundleForNode.js";

const FOLDER = "test/effects/cycles";
const outfile = "out/cycles/scenes.mjs";

await bundleForNode({ entryPoints: [`${FOLDER}/scenes.ts`], outfile });
const { GLASS_SCENES, SIZE, BOUNCES, CAMERA, SKY } = await import(pathToFileURL(outfile));
const wanted = process.argv.slice(2);
for (const name of wanted.length > 0 ? wanted : Object.keys(GLASS_SCENES)) {
  const { surfaces, forCycles = surfaces } = GLASS_SCENES[name]();
  const file = `out/cycles/${name}.json`;
  writeFileSync(file, JSON.stringify({ surfaces: forCycles, size: SIZE, bounces: BOUNCES, camera: CAMERA, sky: SKY }));
  const blender = ["--background", "--factory-startup", "--threads", "1", "--python-exit-code", "1"];
  const script = ["--python", "scripts/cycles/render.py", "--", file, `${FOLDER}/${name}.json`];
  const log = execFileSync("blender", [...blender, ...script], { encoding: "utf8", maxBuffer: Infinity });
  console.log(name, log.match(/^Noise.*/m)[0]);
}
