// The effects. The package exports these, and the loader of .babylon files finds each by its name here.
export {
  RayTracedEnvironmentShadows,
  type RayTracedEnvironmentShadowsOptions,
} from "./environment/environmentShadows.js";
export {
  RayTracedGlobalIllumination,
  type IlluminationQuality,
  type RayTracedGlobalIlluminationOptions,
} from "./illumination/globalIllumination.js";
export type { ProbeBounds } from "./illumination/probeBounds.js";
export { RayTracedLighting, type RayTracedLightingOptions } from "./lighting/lighting.js";
export { RayTracedAmbientOcclusion, type RayTracedAmbientOcclusionOptions } from "./occlusion/ambientOcclusion.js";
export type { RenderedImage, RenderImageOptions } from "./pathTracer/imageRequest.js";
export { PathTracer, type GuideImages, type PathTracerOptions, type RadianceImage } from "./pathTracer/pathTracer.js";
export { RayTracedReflections, type RayTracedReflectionsOptions } from "./reflections/reflections.js";
export { RayTracedShadowGenerator, type RayTracedShadowOptions } from "./shadows/shadowGenerator.js";
