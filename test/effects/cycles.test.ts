// The path tracer's glass against Cycles. Both filter by a box, so one pixel here is a block of 8 by 8 there.
import { expect, it } from "vitest";
import { PathTracer } from "../../src/pure.js";
import { addGlassScene, VIEW } from "./cycles/babylonScene.js";
import { cyclesBlocks } from "./cycles/references.js";
import { BOUNCES, GLASS_SCENES } from "./cycles/scenes.js";
import { relativeError, shrink, traceTo } from "./lightingRig.js";
import { useStage } from "./lightingStage.js";

const { stage } = useStage();

it.each(Object.keys(GLASS_SCENES))("matches Cycles: %s", async (name) => {
  const expected = shrink(cyclesBlocks(name), 2);
  const scene = stage({ ...VIEW, width: expected.width, height: expected.height });
  addGlassScene(scene, name);
  const image = await traceTo(new PathTracer(scene, { maxBounces: BOUNCES, denoise: false }), 4096);
  expect(relativeError(image, expected)).toBeLessThan(0.03);
});
