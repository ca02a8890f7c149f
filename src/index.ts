import { RegisterRayTracing } from "./pure.js";

export * from "./pure.js";

RegisterRayTracing();
