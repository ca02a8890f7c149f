import type { MaterialCode } from "../../render/composite/materialCode.js";
import inlineShadows from "./inlineShadows.wgsl";

/** For a fragment that no signal describes. `channels` has an index into the shadows, or -1, for each light slot. */
export function inlineCode(channels: readonly number[]): MaterialCode {
  const used = channels.filter((channel) => channel >= 0);
  const uniforms = ["rtShadowOrigin", ...used.map((channel) => `rtShadow${channel}`)];
  const trace = (isTranslucent: boolean): string =>
    `rtShadowFragment(uniforms.rtShadowOrigin.xyz, vec2u(fragmentInputs.position.xy), ${isTranslucent});`;
  return {
    tracesRays: true,
    readsShape: true,
    uniforms,
    module: inlineShadows,
    declarations: [
      `const RT_INLINE_COUNT = ${used.length}u;`,
      ...uniforms.map((name) => `uniform ${name}: vec4f;`),
    ].join("\n"),
    begin: [
      ...used.map((channel, i) => `rtShadowLights[${i}] = uniforms.rtShadow${channel};`),
      `#if defined(SS_TRANSLUCENCY) || defined(REFRACTED_LIGHTS)\n${trace(true)}\n#else\n${trace(false)}\n#endif`,
    ].join("\n"),
    lightVisibility: channels.map((channel) => (channel < 0 ? undefined : `rtShadowValues[${used.indexOf(channel)}]`)),
  };
}
