/** An esbuild plugin. three-gpu-pathtracer imports names that three-mesh-bvh 0.10 has dropped, so it gets 0.9. */
export const resolvePeers = {
  name: "resolve-peers",
  setup(build) {
    build.onResolve({ filter: /^three-mesh-bvh($|\/)/ }, ({ path, importer, kind, resolveDir }) =>
      /three-gpu-pathtracer|three-mesh-bvh-0\.9/.test(importer)
        ? build.resolve(path.replace("three-mesh-bvh", "three-mesh-bvh-0.9"), { kind, resolveDir })
        : undefined,
    );
  },
};
