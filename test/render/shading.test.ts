import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createWebGpuEngine } from "../support/webgpuEngine.js";
import { createShadingRig } from "./shadingRig.js";

let engine;
beforeAll(async () => (engine = await createWebGpuEngine({ width: 8, height: 8 })));
afterAll(() => engine.dispose());

const down = (x, z = 0, extra = 0) => [x, 10, z, extra, 0, -1, 0, 0];
const near = (values, digits = 2) => values.map((value) => expect.closeTo(value, digits));

function addTile(scene, x, material, y = 0) {
  const tile = CreateGround("tile", { width: 1, height: 1 }, scene);
  tile.position.set(x, y, 0);
  tile.material = material;
  return tile;
}

function pbr(scene, values) {
  return Object.assign(new PBRMaterial("material", scene), { metallic: 0, roughness: 1 }, values);
}

function rowTexture(scene, texels) {
  return RawTexture.CreateRGBATexture(Uint8Array.from(texels), texels.length / 4, 1, scene, false, false, 1);
}

describe("shadow rays", () => {
  it("see cut-outs, blending, caster sets and edits, and never a backdrop", async () => {
    const scene = new Scene(engine);
    const solid = addTile(scene, 0, null);
    const albedoTexture = Object.assign(rowTexture(scene, [9, 9, 9, 0, 9, 9, 9, 255]), { hasAlpha: true });
    addTile(scene, 2, pbr(scene, { albedoTexture }));
    const glass = pbr(scene, { alpha: 0.25 });
    addTile(scene, 4, glass);
    addTile(scene, 4, glass, 1);
    addTile(scene, 6, new BackgroundMaterial("background", scene));
    const copy = solid.createInstance("copy");
    copy.position.x = 8;
    const body = `let shadow = rtTraceShadow(RayDescriptor(a.xyz, 0.0, b.xyz, RT_FAR), u32(a.w));
      return mat4x4f(vec4f(shadow.transmittance, shadow.distance, 0.0, 0.0), vec4f(), vec4f(), vec4f());`;
    const { traced, run } = await createShadingRig(scene, body, { isShaded: false });
    const trace = async (...rays) => (await run(rays)).map(([[transmittance]]) => transmittance);
    expect(await trace(...[0, 1, 1.75, 2.25, 4, 6, 8].map((x) => down(x)))).toEqual(near([0, 1, 1, 0, 0.5625, 1, 0]));

    const { index } = traced.tables.createCasterSet((mesh) => mesh === copy);
    expect(await trace(down(0, 0, index), down(8, 0, index))).toEqual([1, 0]);

    const { version } = traced.tables;
    await trace(down(0));
    expect(traced.tables.version).toBe(version);
    glass.alpha = 0.5;
    albedoTexture.update(Uint8Array.of(9, 9, 9, 255, 9, 9, 9, 0));
    solid.position.x = -2;
    expect(await trace(...[-2, 0, 1.75, 2.25, 4].map((x) => down(x)))).toEqual(near([0, 1, 0, 1, 0.25]));
    expect(traced.tables.version).toBeGreaterThan(version);

    scene.clipPlane = new Plane(1, 0, 0, -8);
    glass.clipPlane = new Plane(0, 1, 0, -0.5);
    expect(await trace(...[7.75, 8.25, 4].map((x) => down(x)))).toEqual(near([0, 1, 0.5]));
    scene.dispose();
  });
});

it("tells a change of what stops rays from a change of colour, while hits are shaded", async () => {
  const scene = new Scene(engine);
  const tile = addTile(scene, 0, pbr(scene, { alpha: 0.5, clipPlane: new Plane(1, 0, 0, 0) }));
  const { traced } = await createShadingRig(scene, "");
  await traced.prepareAsync(true);
  const isReshapedBy = (edit) => {
    const { geometryVersion } = traced.tables;
    edit();
    traced.update(true);
    return traced.tables.geometryVersion !== geometryVersion;
  };
  const { material } = tile;
  const edits = [
    () => (material.albedoColor.r = 0),
    () => (material.alpha = 0.1),
    () => (material.clipPlane.d = 0.2),
    () => (tile.visibility = 0.5),
  ];
  expect(edits.map(isReshapedBy)).toEqual([false, true, true, true]);
  scene.dispose();
});

it("follows an emitter that changed while no effect shaded hits", async () => {
  const scene = new Scene(engine);
  const lamp = addTile(scene, 0, pbr(scene, { emissiveColor: Color3.White() }));
  const { traced } = await createShadingRig(scene, "", { isShaded: false });
  await traced.prepareAsync(true);
  expect(traced.tables.emitters.power).toBeCloseTo(1);
  lamp.scaling.x = 3;
  traced.update(false);
  traced.update(true);
  expect(traced.tables.emitters.power).toBeCloseTo(3);
  scene.dispose();
});

describe("ids", () => {
  it("of lights stay the same as other lights come, go and are switched", async () => {
    const scene = new Scene(engine);
    addTile(scene, 0, null);
    const lamp = (intensity) => Object.assign(new PointLight("lamp", Vector3.Up(), scene), { intensity });
    const sky = Object.assign(new HemisphericLight("sky", Vector3.Up(), scene), { intensity: 1 });
    const lights = [sky, lamp(2), lamp(4), lamp(8)];
    const body = `var sum = 0.0;
      for (var i = 0u; i < rtTables.lightCount; i++) { sum += rtLight(rtActiveLight(i)).color.r; }
      return mat4x4f(vec4f(rtLight(u32(a.x)).color.r, sum, 0.0, 0.0), vec4f(), vec4f(), vec4f());`;
    const { traced, run } = await createShadingRig(scene, body, { isShaded: false });
    await traced.prepareAsync(true);
    const ids = lights.map((light) => traced.tables.lights.ids.get(light));
    /** The intensity under each of the first ids, then the sum of the lamps that are sampled. */
    const read = async () => {
      const { version } = traced.tables;
      const results = await run(ids.map((id) => [id]));
      expect(traced.tables.version).toBeGreaterThan(version);
      return [...results.map(([[intensity]]) => intensity), results[0][0][1]];
    };
    lights[1].setEnabled(false);
    expect(await read()).toEqual([1, 0, 4, 8, 12]);
    lights[2].dispose();
    lamp(16).renderPriority = 1;
    scene.sortLightsByPriority();
    expect(await read()).toEqual([1, 0, 0, 8, 24]);
    lights[1].setEnabled(true);
    sky.dispose();
    expect(await read()).toEqual([0, 2, 0, 8, 26]);

    for (let i = 0; i < 20; i++) {
      const flash = lamp(1);
      traced.update(true);
      expect(traced.tables.lights.idOf(flash)).toBeOneOf([0, 1, 2, 3, 4]);
      flash.dispose();
    }
    scene.dispose();
  });

  it("of instances stay the same as hit groups are numbered anew", async () => {
    const scene = new Scene(engine);
    const [first, source, thin] = [0, 2, 6].map((x) => addTile(scene, x, null));
    source.createInstance("copy").position.x = 4;
    thin.thinInstanceAdd([Matrix.Identity(), Matrix.Translation(2, 0, 0)]);
    const body = `let found = rtTraceClosest(RayDescriptor(a.xyz, 0.0, b.xyz, RT_FAR), 0u, RT_ALL_CASTERS, false);
      return mat4x4f(vec4f(vec2f(rtInstanceId(found)), 0.0, 0.0), vec4f(f32(rtGroupOf(found))), vec4f(), vec4f());`;
    const { run } = await createShadingRig(scene, body, { isShaded: false });
    const read = async () => {
      const results = await run([2, 4, 6, 8].map((x) => down(x)));
      return { ids: results.map(([id]) => `${id}`), groups: results.map(([, [group]]) => group) };
    };
    const before = await read();
    expect(new Set(before.ids).size).toBe(4);
    first.dispose();
    const after = await read();
    expect(after.groups).not.toEqual(before.groups);
    expect(after.ids).toEqual(before.ids);
    source.setEnabled(false);
    addTile(scene, 10, null);
    await read();
    source.setEnabled(true);
    expect((await read()).ids).toEqual(before.ids);
    scene.dispose();
  });
});

it("samples each choice of the BSDF's lobes by the pdf that it reports", async () => {
  const scene = new Scene(engine);
  addTile(scene, 0, null);
  // The albedo by sampling the BSDF, the same by even directions, the pdf's integral, and how often each lobe was drawn.
  const body = `var hit = RtHit();
    hit.normal = vec3f(0.0, 1.0, 0.0);
    hit.base = vec3f(0.5);
    hit.f0 = vec3f(0.3);
    hit.f90 = 1.0;
    hit.roughness = 0.4;
    let bsdf = rtBsdfOf(hit, vec3f(0.6, 0.8, 0.0));
    var sums = mat4x4f();
    for (var i = 0u; i < 8192u; i++) {
      let sample = rtSampleBsdf(bsdf, rtSobol2(i, 1u), u32(a.x));
      let even = rtEvaluateBsdf(bsdf, rtConeDirection(hit.normal, 1.0, rtSobol2(i, 1u)), u32(a.x));
      sums[0] += vec4f(sample.weight.r, 2.0 * RT_PI * vec2f(even.value.r, even.pdf), f32(sample.pdf > 0.0));
      sums[1] += vec4f(vec4u(sample.flags) == vec4u(RT_LOBE_DIFFUSE, RT_LOBE_GLOSSY, RT_LOBE_SPECULAR, 0u));
      sums[2] += vec4f(sample.direction, 0.0);
    }
    return sums * (1.0 / 8192.0);`;
  const { run } = await createShadingRig(scene, body);
  const [diffuse, glossy, both, mirror] = await run([[1], [2], [3], [4]]);
  for (const [[sampled, even, pdfIntegral, aboveHorizon]] of [diffuse, glossy, both])
    expect([sampled, pdfIntegral]).toEqual(near([even, aboveHorizon]));
  expect(diffuse[0][0] + glossy[0][0]).toBeCloseTo(both[0][0]);
  expect([diffuse[1], glossy[1], mirror[1]].join(" ")).toBe("1,0,0,0 0,1,0,0 0,0,1,0");
  expect(both[1][1]).toBeCloseTo(glossy[0][0] / both[0][0], 1);
  expect(mirror[2]).toEqual(near([-0.6, 0.8, 0, 0]));
  scene.dispose();
});

describe("hit shading", () => {
  const body = `let found = rtTraceClosest(RayDescriptor(a.xyz, 0.0, b.xyz, RT_FAR), 0u, RT_ALL_CASTERS, false);
    let hit = rtDescribeHit(found, b.xyz, true);
    let direct = rtChooseLight(hit, rtLambert(hit.normal, vec3f(1.0)), RT_FROM_LIGHTS, RT_FROM_LIGHTS, vec2f(0.5), 0.5, 0u, 1u);
    return mat4x4f(vec4f(hit.base, hit.metallic), vec4f(hit.emission, hit.roughness), vec4f(hit.normal, 0.0), vec4f(direct.light, 0.0));`;

  it("finds colours, textures and normals, among hundreds of materials", async () => {
    const scene = new Scene(engine);
    const count = 200;
    for (let i = 0; i < count; i++) {
      const albedoTexture = Object.assign(rowTexture(scene, [i, 0, 0, 255, 0, 255 - i, 0, 255]), {
        uScale: 2,
        wrapU: 1,
      });
      addTile(scene, 2 * i, pbr(scene, { albedoTexture, albedoColor: new Color3(1, 0.5, 1) }));
    }
    const metallicTexture = rowTexture(scene, [0, 128, 64, 255]);
    const packed = { useRoughnessFromMetallicTextureAlpha: false, useRoughnessFromMetallicTextureGreen: true };
    addTile(
      scene,
      -2,
      pbr(scene, { metallic: 1, metallicTexture, useMetallnessFromMetallicTextureBlue: true, ...packed }),
    );
    const glowing = Object.assign(new StandardMaterial("glowing", scene), { emissiveColor: new Color3(0.5, 0, 1) });
    const painted = addTile(scene, -4, glowing);
    painted.setVerticesData("color", Array(4).fill([1, 1, 0.5, 1]).flat(), true);
    const source = addTile(scene, -6, pbr(scene));
    source.registerInstancedBuffer("color", 4);
    source.instancedBuffers.color = new Color4(1, 0, 0, 1);
    const copy = source.createInstance("copy");
    copy.position.x = -8;
    copy.instancedBuffers.color = new Color4(0, 1, 0, 1);
    const thin = addTile(scene, -10, pbr(scene));
    thin.thinInstanceAdd([Matrix.Identity(), Matrix.Translation(-2, 0, 0)]);
    thin.thinInstanceSetBuffer("color", Float32Array.of(0, 0, 1, 1, 0.25, 0.25, 0, 1), 4);
    const egg = CreateSphere("egg", { diameter: 2, segments: 16 }, scene);
    egg.position.x = -20;
    egg.scaling.set(1, -2, 1);
    egg.rotation.y = 1;
    new DirectionalLight("sun", new Vector3(0, -1, 1), scene).intensity = 3;
    scene.whenReadyAsync = async () => {};
    const { run } = await createShadingRig(scene, body, { backend: "auto" });

    const bases = async (...places) => (await run(places.map((x) => down(x)))).map(([base]) => base.slice(0, 3));
    for (const i of [0, 77, count - 1]) {
      const linear = (byte) => (byte / 255) ** 2.2;
      expect(await bases(2 * i + 0.1, 2 * i + 0.4)).toEqual([
        near([linear(i), 0, 0]),
        near([0, linear(255 - i) / 2, 0]),
      ]);
    }
    const expected = [
      [1, 1, 0.5 ** 2.2],
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, 1],
      [0.25, 0.25, 0],
    ];
    expect(await bases(-4, -6, -8, -10, -12)).toEqual(expected.map((color) => near(color)));
    const [metal, glow, slope] = await run([down(-2), down(-4), down(-19.4)]);
    expect([metal[0][3], metal[1][3]]).toEqual(near([0.25, 0.5]));
    expect(glow[1].slice(0, 3)).toEqual(near([0.5 ** 2.2, 0, 0.5 ** 2.2]));
    expect(slope[2].slice(0, 3)).toEqual(near(new Vector3(0.6, 0.4, 0).normalize().asArray(), 1.5));
    // A standard material's diffuse term is not divided by pi.
    expect([metal[3][0], glow[3][0]]).toEqual(near([(3 * Math.SQRT1_2) / Math.PI, 3 * Math.SQRT1_2]));

    painted.updateVerticesData("color", Array(4).fill([0.5, 0, 0, 1]).flat());
    copy.instancedBuffers.color.b = 1;
    source.material.albedoColor.r = 0.5;
    expect(await bases(-4, -6, -8)).toEqual([near([0.5 ** 2.2, 0, 0]), near([0.5, 0, 0]), near([0, 1, 1])]);
    scene.dispose();
  });
});
