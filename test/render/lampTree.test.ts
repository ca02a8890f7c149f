import { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { Light } from "@babylonjs/core/Lights/light.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, it } from "vitest";
import { scatterLamps, sumLamps } from "../effects/lampRig.js";
import { lambert } from "../effects/lightingRig.js";
import { addGround, useStage, within } from "../effects/lightingStage.js";
import { createShadingRig } from "./shadingRig.js";

const { stage } = useStage();
const POINTS = [new Vector3(0, 0, 0), new Vector3(-7, 0, 3), new Vector3(4, 0, -9)];
const sum = (values) => values.reduce((a, b) => a + b);
const UP = Vector3.Up();

/** The mean irradiance that is found on the ground under `a`, and the mean square of one sample's. */
const BODY = `let down = vec3f(0.0, -1.0, 0.0);
  let hit = rtDescribeHit(rtTraceClosest(RayDescriptor(a.xyz - down, 0.0, down, RT_FAR), 0u, RT_ALL_CASTERS, false), down, false);
  var sum = vec4f();
  for (var i = 0u; i < 768u; i++) {
    let light = RT_PI * rtChooseLight(hit, rtLambert(hit.normal, vec3f(1.0)), RT_FROM_LIGHTS, RT_FROM_LIGHTS, vec2f(0.5), (f32(i) + 0.5) / 768.0, 0u, 1u).light;
    sum += vec4f(light, pow(light.r + light.g + light.b, 2.0)) / 768.0;
  }
  return mat4x4f(sum, vec4f(), vec4f(), vec4f());`;

/** Returns the variances of a sample, relative to the square of the mean. */
async function expectSums({ run }, sumAt) {
  const results = await run(POINTS.map((point) => point.asArray()));
  return results.map(([[r, g, b, square]], i) => {
    expect([r, g, b]).toEqual(within(sumAt(POINTS[i]), 0.025));
    return square / (r + g + b) ** 2 - 1;
  });
}

it("picks among hundreds of lamps with no bias and little noise, under each falloff and as they move", async () => {
  const scene = stage();
  const { material } = addGround(scene, lambert(scene, 1));
  const lamps = scatterLamps(scene, 300, [-10, -1, -10], [10, 4, 10], { range: 5 });
  const rig = await createShadingRig(scene, BODY);
  const check = async (falloff) => {
    const variances = await expectSums(rig, (point) => sumLamps(lamps, point, UP, falloff));
    POINTS.forEach((point, i) => {
      const each = lamps.map((lamp) => sum(sumLamps([lamp], point, UP, falloff)));
      const ofEvenPick = (lamps.length * sum(each.map((light) => light ** 2))) / sum(each) ** 2 - 1;
      expect(variances[i], falloff).toBeLessThan(ofEvenPick / 10);
    });
  };
  await check("physical");
  material.useGLTFLightFalloff = true;
  for (const { position } of lamps) position.x += 0.5 * Math.sin(7 * position.z);
  await check("gltf");
  material.useGLTFLightFalloff = false;
  for (const { position } of lamps) position.x = 10 * Math.sin(99 * position.z);
  await check("standard");
});

it("mixes a sun, lamps with their own falloff and meshes, and a container with its range", async () => {
  const scene = stage();
  const ground = addGround(scene, lambert(scene, 1));
  const [own, excluding, off, clustered] = [1, 2, 3, 4].map((seed) =>
    scatterLamps(scene, 25, [-10, 1, -10], [10, 3, 10], { range: 9, seed }),
  );
  for (const lamp of own) lamp.falloffType = Light.FALLOFF_GLTF;
  for (const lamp of excluding) lamp.excludedMeshes = [ground];
  for (const lamp of off) lamp.setEnabled(false);
  new ClusteredLightContainer("container", clustered, scene).maxRange = 6;
  new DirectionalLight("sun", Vector3.Down(), scene).intensity = 0.25;
  await expectSums(await createShadingRig(scene, BODY), (point) => {
    const near = sumLamps(clustered, point, UP, "physical", (lamp) => +(Vector3.Distance(lamp.position, point) < 6));
    return sumLamps(own, point, UP, "gltf").map((value, k) => value + near[k] + 0.25);
  });
});

it("sums lamps that are all in one place, and so large that every node is opened", async () => {
  const scene = stage();
  addGround(scene, lambert(scene, 1));
  const lamps = scatterLamps(scene, 56, [1, 2, 1], [1, 2, 1]);
  const rig = await createShadingRig(scene, BODY.replace("vec2f(0.5)", "vec2f(0.0)"));
  for (const lamp of lamps) lamp.radius = 20;
  await expectSums(rig, (point) => sumLamps(lamps, point, UP, "physical"));
});
