import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { toStoredWords } from "../../src/bvh/storedTree.js";
import { validateTree } from "../../src/bvh/validate.js";
import { createScene } from "../support/scenes.js";

it.each([34, 40, Infinity])("builds a tree over many casts, with the vertices moved at cast %d", (movedAt) => {
  const scene = createScene();
  onTestFinished(() => (vi.restoreAllMocks(), scene.dispose()));
  const ground = CreateGround("ground", { width: 4, height: 4, subdivisions: 190, updatable: true }, scene);
  const rt = scene.enableRayTracing();
  // A clock by which each cast has time for one step.
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (now += 10));
  let builtAt = 0;
  for (let cast = 0; cast < 120; cast++) {
    if (cast === movedAt)
      ground.updateMeshPositions((all) => all.forEach((_, i) => i % 3 === 1 && (all[i] = 1)), false);
    const ray = new Ray(new Vector3(Math.sin(cast), 5, Math.cos(cast)), Vector3.Down());
    expect(rt.castRay(ray).distance).toBeCloseTo(cast < movedAt ? 5 : 4);
    if (rt.getStatistics().blasCount === 0) builtAt = cast + 1;
  }
  expect(builtAt).toSatisfy((cast) => cast > 45 && cast < 110);
  const [{ tree, flags }] = rt.core.trees.byShape.values();
  validateTree(
    { ...tree, flags, geometries: [{ flags: 1, primitiveCount: tree.primitiveCount }] },
    toStoredWords(tree),
  );
});
