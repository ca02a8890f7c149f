import { MaterialPluginBase } from "@babylonjs/core/Materials/materialPluginBase.js";

let count = 0;

/** Adds code to a material as an app would. `code` has the snippets of each stage, by the name of their point. */
export function addPlugin(material, code) {
  const define = `TEST_PLUGIN_${++count}`;
  class Plugin extends MaterialPluginBase {
    isCompatible() {
      return true;
    }

    getClassName() {
      return define;
    }

    getCustomCode(stage) {
      return code[stage] ?? null;
    }
  }
  return new Plugin(material, define, 200, { [define]: true }, true, true);
}
