import { build } from "esbuild";
import { esbuildStringModules } from "./stringModules.js";

/** Bundles into one .mjs that needs only Node and the `webgpu` package. `options` are esbuild's. */
export function bundleForNode(options) {
  return build({
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    external: ["webgpu"],
    // CommonJS dependencies load Node's own modules through `require`.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
    // Keep every import, as Node would.
    ignoreAnnotations: true,
    logLevel: "warning",
    ...options,
    plugins: [esbuildStringModules, ...(options.plugins ?? [])],
  });
}
