/**
 * Ray tracing on a Babylon scene. `babylon-raytracing/pure` has the same names, and no side effect.
 * @module babylon-raytracing
 */
import { RegisterRayTracing } from "./pure.js";

export * from "./pure.js";

RegisterRayTracing();
