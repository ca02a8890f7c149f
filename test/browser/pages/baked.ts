// Runs in the browser. It draws bakes that were made by hand, on WebGL2.
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { CASES } from "../../baked/cases.js";
import { Stage } from "../../baked/stage.js";

const engine = new Engine(Object.assign(document.createElement("canvas"), { width: 8, height: 8 }), false);

/** For each case, the looks that are off. */
window.drawCases = async () => {
  const misses = {};
  for (const [name, run] of Object.entries(CASES)) {
    const stage = new Stage(engine);
    await run(stage);
    misses[name] = stage.misses;
    stage.scene.dispose();
  }
  return misses;
};
