import { forEachLight, lines } from "./lightTerms.js";
import type { MaterialCode } from "./materialCode.js";
import type { ShaderText } from "./shaderText.js";

/** It is unlit, and darkens by the mean of its lights' shadows. */
export function applyCatcherTerms(shader: ShaderText, code: MaterialCode): string {
  forEachLight(shader, (slot, at) => {
    const factor = code.lightVisibility?.[slot];
    if (!factor) return;
    const count = `#ifndef SHADOW${slot}\nglobalShadow += 1.0; shadowLightCount += 1.0;\n#endif`;
    const use = "#ifndef SHADOWINUSE\n#define SHADOWINUSE\n#endif";
    shader.insertBefore("aggShadow+=shadow;", lines(use, count, `globalShadow -= shadow * (1.0 - ${factor});`), at);
  });
  return "";
}
