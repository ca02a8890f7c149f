// Materials that effects know only by their shaders, and shadow catchers.
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import {
  PathTracer,
  RayTracedAmbientOcclusion,
  RayTracedEnvironmentShadows,
  RayTracedGlobalIllumination,
  RayTracedShadowGenerator,
} from "../../src/pure.js";
import { GBuffer } from "../../src/render/gbuffer/gBuffer.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { addEnvironment, traceTo } from "./lightingRig.js";
import { createRow, drawBothWays, drawWithBounce, readRow, RECEIVERS } from "./receivers.js";
import { keep, useEngine } from "./shadowRig.js";

const shared = useEngine();
const CATCHERS = ["shadowOnly", "groundShadowOnly"];

let logs;
beforeEach(() => void (logs = [vi.spyOn(Logger, "Error"), vi.spyOn(Logger, "Warn")]));
afterEach(() => {
  const messages = logs.flatMap((spy) => spy.mock.calls);
  vi.restoreAllMocks();
  expect(messages).toEqual([]);
});

const near = (value, by = 2) => ({
  asymmetricMatch: (actual) => Math.abs(actual - value) <= by,
  toString: () => `${value}`,
});
const look = async (scene, names, frames = 1) => readRow(await renderPicture(scene, { frames }), names);

/** Lowers the bar until it is a roof over the tiles' shaded halves, which the camera does not draw. */
function lowerBar({ bar, scene }) {
  bar.position.set(0, 0.1, 4);
  scene.activeCamera.layerMask = 1;
  bar.layerMask = 2;
}

describe("materials with Babylon's lights", () => {
  it("are as dark and as bright as with a shadow map", async () => {
    const names = Object.keys(RECEIVERS);
    const draw = async (scene, name) => keep(`receivers-${name}`, await renderPicture(scene));
    const { mapped, traced } = await drawBothWays(shared.engine, names, draw);
    for (const name of names) {
      expect.soft(mapped[name][0], name).toBeLessThan(mapped[name][1] - 15);
      expect.soft(traced[name], `${name} ${mapped[name]}`).toEqual(mapped[name].map((value) => near(value)));
    }
  });

  it("are shadowed once if they have a RayTracedShadowBlock, and by their own light's slot", async () => {
    const names = ["ownShadow", "oneLightsShadow"];
    const { scene, sun } = await createRow(shared.engine, names);
    Object.assign(new HemisphericLight("first", Vector3.Up(), scene), { renderPriority: 1 });
    scene.requireLightSorting = true;
    for (const mesh of scene.meshes) mesh._resyncLightSources();
    new RayTracedShadowGenerator(sun, { darkness: 0.5 });
    expect(await look(scene, names)).toEqual({ ownShadow: [near(128), 255], oneLightsShadow: [near(128), 255] });
  });

  it("lose their sky under a roof, and keep it in the open", async () => {
    const names = ["simple", "lightBlock", "underEnvironment", ...CATCHERS];
    const row = await createRow(shared.engine, names, (scene) => addEnvironment(scene, () => [0.3, 0.3, 0.3]));
    const { scene, sun } = row;
    sun.dispose();
    lowerBar(row);
    const sky = Object.assign(new HemisphericLight("sky", Vector3.Up(), scene), { intensity: 0.3 });
    const stock = await look(scene, names);
    const expectDark = async (dark) => {
      const traced = await look(scene, names);
      for (const name of names) {
        expect.soft(traced[name][0] < 0.35 * stock[name][0], `${name} ${traced[name]}`).toBe(dark.includes(name));
        expect.soft(traced[name][1], `${name} ${stock[name]}`).toEqual(near(stock[name][1]));
      }
    };
    const occlusion = new RayTracedAmbientOcclusion(scene, { radius: 2 });
    await expectDark(names);
    occlusion.dispose();
    sky.intensity = 0;
    Object.assign(stock, await look(scene, names));
    new RayTracedEnvironmentShadows(scene);
    await expectDark(names.slice(2));
  });

  it("take bounced and reflected light as StandardMaterial and PBRMaterial do", async () => {
    const lit = await drawWithBounce(shared.engine, renderPicture);
    expect(lit.simple).toEqual(lit.standard);
    expect(lit.lightBlock).toEqual(lit.standard);
    expect(lit.underEnvironment).toEqual(lit.pbr.map((value) => near(value, 4)));
  });

  it("let the picture rest, until one of a NodeMaterial's inputs changes", async () => {
    const { scene, sun, tiles } = await createRow(shared.engine, ["simple", "pbrBlock"]);
    new RayTracedShadowGenerator(sun);
    const draws = vi.spyOn(GBuffer.prototype, "draw");
    const countDraws = async (frames) => (
      draws.mockClear(),
      await renderPicture(scene, { frames }),
      draws.mock.calls.length
    );
    await countDraws(20);
    expect(await countDraws(2)).toBe(0);
    tiles.pbrBlock.material.getInputBlockByPredicate(({ value }) => value === 1).value = 0.5;
    expect(await countDraws(1)).toBe(1);
  });

  it("are drawn as stock, and named once, if they light themselves", async () => {
    const { scene, sun, tiles } = await createRow(shared.engine, ["simple"]);
    const shaders = {
      vertexSource: `attribute position: vec3f;
@vertex
fn main(input: VertexInputs) -> FragmentInputs {
vertexOutputs.position = vec4f(vertexInputs.position.xz, 0.5, 1.0);
}`,
      fragmentSource: `@fragment
fn main(input: FragmentInputs) -> FragmentOutputs {
fragmentOutputs.color = vec4f(0.2);
}`,
    };
    const options = { defines: ["#define LIGHT0"], shaderLanguage: ShaderLanguage.WGSL };
    tiles.simple.material = Object.assign(new ShaderMaterial("own", scene, shaders, options), {
      backFaceCulling: false,
    });
    logs[0].mockImplementation(() => {});
    new RayTracedShadowGenerator(sun);
    expect(await look(scene, ["own"], 3)).toEqual({ own: [51, 51] });
    expect(logs[0].mock.calls).toEqual([[expect.stringMatching(/"own".*lightFragment/)]]);
    logs[0].mockClear();
  });
});

describe("shadow catchers", () => {
  it("show occlusion with no light at all, over a transparent canvas", async () => {
    const row = await createRow(shared.engine, CATCHERS);
    row.sun.dispose();
    lowerBar(row);
    row.scene.clearColor = new Color4(0, 0, 0, 0);
    row.tiles.shadowOnly.receiveShadows = false;
    new RayTracedAmbientOcclusion(row.scene, { radius: 2 });
    const { data, width } = await renderPicture(row.scene);
    expect(readRow({ data: data.subarray(2), width }, CATCHERS)).toEqual({
      shadowOnly: [near(0.8 * 255, 15), 0],
      groundShadowOnly: [near(255, 15), 0],
    });
  });

  it("take the sky's share from per-pixel GI, and none from the probes", async () => {
    const row = await createRow(shared.engine, ["groundShadowOnly"]);
    row.sun.dispose();
    lowerBar(row);
    new HemisphericLight("sky", Vector3.Up(), row.scene);
    // Rays start half a pixel toward the eye.
    row.bar.position.y = 0.4;
    const illumination = new RayTracedGlobalIllumination(row.scene, { probeSpacing: 100, rayBudget: 4000 });
    expect(await look(row.scene, ["tile"], 2)).toEqual({ tile: [255, 255] });
    illumination.quality = "perPixel";
    // The denoiser is wider than this picture, so it leaves only some of the contrast.
    const [under, open] = (await look(row.scene, ["tile"], 4)).tile;
    expect(open - under).toBeGreaterThan(100);
  });

  it("darken by the share of the light that is lost, as the path tracer does", async () => {
    const { scene, sun, tiles } = await createRow(shared.engine, [...CATCHERS, "ground"]);
    const names = Object.keys(tiles);
    new PBRMaterial("so that lights are physical", scene);
    sun.intensity = 4;
    const sunlight = (4 * Math.SQRT1_2) / Math.PI;
    const sky = Object.assign(new HemisphericLight("sky", Vector3.Up(), scene), { intensity: 0.2 });
    const environment = addEnvironment(scene, () => [0.4, 0.4, 0.4]);
    const lamp = Object.assign(new PointLight("lamp", new Vector3(0, 100, 100), scene), { intensity: 2e4 });
    const lamplight = Math.SQRT1_2 / Math.PI;
    new RayTracedShadowGenerator(sun);
    const occlusion = new RayTracedAmbientOcclusion(scene, { radius: 0.1 });
    const expectLost = async (lost, by) =>
      expect(await look(scene, names), `${lost}`).toEqual({
        shadowOnly: [near(255 * (1 - 0.8 * lost), by), near(255, by)],
        groundShadowOnly: [near(255 * (1 - lost), by), near(255, by)],
        ground: [near(255 * (1 - 0.8 * lost) ** (1 / 2.2), 4 * by), near(255, by)],
      });
    await expectLost(sunlight / (sunlight + lamplight + 0.6), 3);
    tiles.shadowOnly.material.activeLight = sun;
    expect((await look(scene, names)).shadowOnly[0]).toEqual(near(255 * (1 - (0.8 * sunlight) / (sunlight + 0.6))));
    tiles.shadowOnly.material.activeLight = null;

    // The bar hides some of the sky too, so lights and sky are traced apart.
    occlusion.dispose();
    sky.intensity = environment.level = 0;
    const tracer = new PathTracer(scene, { maxSamples: 128 });
    const alphas = async () => {
      const { data, width } = await traceTo(tracer, 128);
      return readRow({ data: data.subarray(2), width }, names);
    };
    const lost = sunlight / (sunlight + lamplight);
    expect((await alphas()).groundShadowOnly).toEqual([near(lost, 0.02), 0]);
    await expectLost(lost, 4);

    sun.intensity = lamp.intensity = 0;
    environment.level = 1;
    // The form factor of an endless strip, from the middle of the pixel that is read.
    const sine = (z) => Math.sin(Math.atan2(z + 2.25, 14));
    expect((await alphas()).groundShadowOnly[0]).toEqual(near((sine(14) - sine(6)) / 2, 0.04));
  });
});
