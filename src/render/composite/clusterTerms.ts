// What the shadows of a container's lamps do to the sums that Babylon's clustered shader has made of them.
import { Falloff } from "../../babylon/material/materialDesc.js";
import type { Dialect } from "./dialects.js";
import type { MaterialCode } from "./materialCode.js";

/** Sets `rtFalloff` to the one that the shader gives clustered lamps. */
export const NOTE_FALLOFF = `#if defined(USEGLTFLIGHTFALLOFF)
rtFalloff = ${Falloff.Gltf}.0;
#elif defined(USEPHYSICALLIGHTFALLOFF)
rtFalloff = ${Falloff.Physical}.0;
#else
rtFalloff = ${Falloff.Standard}.0;
#endif`;

/** @param shares By slot, a vec4 expression: the share of each colour of diffuse light that arrives, and of specular. */
export function clusterCode(shares: readonly (string | undefined)[]): MaterialCode {
  const clusterShares = shares.map((value) => value && `clamp(${value}, vec4(0.0), vec4(1.0))`);
  const lightVisibility = clusterShares.map((value) => value && `dot(${value}.rgb, vec3(1.0 / 3.0))`);
  return { clusterShares, lightVisibility };
}

/** Goes where a light's terms are about to be multiplied by `shadow`. Undefined if the slot has no shadowed container. */
export function scaleCluster(code: MaterialCode, slot: number, { local }: Dialect): string | undefined {
  const shares = code.clusterShares?.[slot];
  if (!shares) return undefined;
  const [all, most, rest] = ["rtShares", "rtVisibility", "rtRest"].map((name) => name + slot);
  return `${local("vec4", all, shares)}
${local("float", most, `max(max(${all}.r, ${all}.g), max(${all}.b, ${all}.a))`)}
${local("vec4", rest, `${all} / max(${most}, 1e-6)`)}
shadow *= ${most};
info.diffuse *= ${rest}.rgb;
#ifdef SPECULARTERM
info.specular *= ${rest}.a;
#endif
#if defined(PBR) && defined(CLEARCOAT)
info.clearCoat *= ${rest}.a;
#endif
#if defined(PBR) && defined(SHEEN)
info.sheen *= ${rest}.rgb;
#endif
#if defined(PBR) && defined(SS_TRANSLUCENCY)
info.diffuseTransmission *= ${rest}.rgb;
#endif`;
}
