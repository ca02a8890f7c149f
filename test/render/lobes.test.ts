// Each lobe of the layered BSDF, as rays find it on a material.
import { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createWebGpuEngine } from "../support/webgpuEngine.js";
import { fresnel, layered, solid } from "./layers.js";
import { createShadingRig } from "./shadingRig.js";

const [ROWS, COLUMNS, SUBDIVISIONS] = [10, 16, 12];
const CELLS = ROWS * COLUMNS;
const DRAWS = 20_000;

// A ray from a.xyz along b.xyz draws a.w samples. The quads are the reflected and the transmitted albedo, and the mean
// square of the directions. With b.w, the samples are independent and counted by cell, and the pdf is integrated by cell.
const BODY = `rtShadesGlass = true;
  let found = rtTraceClosest(RayDescriptor(a.xyz, 0.0, b.xyz, RT_FAR), 0u, RT_ALL_CASTERS, false);
  let hit = rtDescribeHit(found, b.xyz, true);
  let bsdf = rtLayeredBsdf(found, hit, -b.xyz);
  var sums = mat4x4f();
  var state = first;
  for (var i = 0u; i < u32(a.w); i++) {
    let u = select(vec3f(rtSobol2(i, 1u), rtSobol2(i, 7u).x), vec3f(rtRandom2(&state), rtRandom(&state)), b.w > 0.0);
    let sample = rtSampleLayered(bsdf, u.xy, u.z, RT_LOBE_ALL);
    let d = sample.direction;
    sums[u32((sample.flags & RT_LOBE_TRANSMISSION) != 0u)] += vec4f(sample.weight, 0.0) / a.w;
    sums[2] += vec4f(d * d, d.x * d.z) * sample.weight.g / a.w;
    let cell = vec2u(min(vec2f(0.5 + 0.5 * d.y, 0.5 + 0.5 * atan2(d.z, d.x) / RT_PI), vec2f(0.9999)) * vec2f(${ROWS}, ${COLUMNS}));
    tally(cell.x * ${COLUMNS}u + cell.y, f32(sample.pdf > 0.0));
  }
  let steps = vec2u(${ROWS * SUBDIVISIONS}, ${COLUMNS * SUBDIVISIONS});
  for (var i = 0u; i < steps.x * steps.y * u32(b.w); i++) {
    let at = vec2u(i / steps.y, i % steps.y);
    let u = (vec2f(at) + 0.5) / vec2f(steps);
    let y = 2.0 * u.x - 1.0;
    let around = sqrt(1.0 - y * y) * rtCircle(u.y);
    let response = rtEvaluateLayered(bsdf, vec3f(around.x, y, around.y), y * b.y > 0.0);
    let solidAngle = 4.0 * RT_PI / f32(steps.x * steps.y);
    let cell = at / ${SUBDIVISIONS}u;
    tally(${CELLS}u + cell.x * ${COLUMNS}u + cell.y, response.pdf * solidAngle * a.w);
    sums[3] += vec4f(response.value * solidAngle, 0.0);
  }
  return sums;`;

let engine, scene, tile, volume, run;
const open = (values) => Object.assign(new OpenPBRMaterial("open", scene), values);
const texel = (...bytes) =>
  Object.assign(RawTexture.CreateRGBATexture(Uint8Array.from(bytes), 1, 1, scene), { gammaSpace: false });
const near = (values, tolerance) => values.map((value) => expect.closeTo(value, -Math.log10(2 * tolerance)));

/** The rig's results for rays at these angles to the normal. Past a right angle they come from below. */
async function shade(material, degrees, { azimuth = 0.5, draws = 4096, counts = false } = {}) {
  tile.material = volume.material = material;
  const rays = degrees.map((angle) => {
    const [sine, cosine] = [Math.sin, Math.cos].map((wave) => wave((angle * Math.PI) / 180));
    const view = [sine * Math.cos(azimuth), cosine, sine * Math.sin(azimuth)];
    return [...view, draws, ...view.map((x) => -x), +counts];
  });
  return (await run(rays)).map(([reflected, transmitted, squares, integral, ...cells]) => ({
    reflected: reflected.slice(0, 3),
    transmitted: transmitted.slice(0, 3),
    albedo: [0, 1, 2].map((k) => reflected[k] + transmitted[k]),
    squares,
    integral: integral.slice(0, 3),
    cells: cells.flat(),
  }));
}

const FROM_ABOVE = [0, 45, 70, 82];
const FROM_BOTH_SIDES = [...FROM_ABOVE, 180, 150, 135, 110];
/** Each takes a roughness. All are white, and none absorbs. */
const LOBES = {
  "a coat": [(roughness) => layered(scene, { roughness: 0.6, coat: { roughness } })],
  "half a coat over metal": [
    (roughness) => layered(scene, { metallic: 1, roughness: 0.5, coat: { roughness, intensity: 0.5 } }),
  ],
  sheen: [(roughness) => layered(scene, { roughness: 0.7, sheen: { roughness } })],
  "anisotropic metal": [
    (roughness) => layered(scene, { metallic: 1, roughness, anisotropy: { intensity: 0.8, angle: 1 } }),
  ],
  "anisotropic plastic": [(roughness) => layered(scene, { roughness, anisotropy: { intensity: 0.5 } })],
  "a thin film": [(roughness) => layered(scene, { roughness, film: { maximumThickness: 320 } })],
  "diffuse transmission": [(roughness) => layered(scene, { roughness, translucency: { translucencyIntensity: 0.4 } })],
  "a sheet of glass": [(roughness) => layered(scene, { roughness, glass: {} })],
  "solid glass": [(roughness) => solid(scene, 1.5, [1, 1, 1], { roughness }), FROM_BOTH_SIDES],
  diamond: [(roughness) => solid(scene, 2.4, [1, 1, 1], { roughness }), FROM_BOTH_SIDES],
  "every layer at once": [
    (roughness) =>
      layered(scene, {
        roughness,
        coat: { roughness: 0.5 },
        sheen: { roughness: 0.5 },
        anisotropy: { intensity: 0.3 },
        film: {},
        translucency: { translucencyIntensity: 0.5 },
        glass: { refractionIntensity: 0.5 },
      }),
  ],
  "OpenPBR's layers": [
    (specularRoughness) =>
      open({
        specularRoughness,
        specularRoughnessAnisotropy: 0.4,
        coatWeight: 1,
        coatRoughness: 0.5,
        fuzzWeight: 0.5,
        transmissionWeight: 0.5,
      }),
  ],
};

/** Each takes a texture, or null, and the factor that it would be. */
const MAPS = {
  "specular weight": (map, x) =>
    layered(scene, {
      albedoColor: Color3.Black(),
      metallicF0Factor: x,
      metallicReflectanceTexture: map,
      useOnlyMetallicFromMetallicReflectanceTexture: true,
    }),
  "specular colour": (map, x) =>
    layered(scene, {
      albedoColor: Color3.Black(),
      metallicReflectanceColor: new Color3(x, x, x),
      reflectanceTexture: map,
    }),
  "coat weight": (texture, intensity) =>
    layered(scene, { albedoColor: Color3.Black(), coat: { texture, intensity, roughness: 0 } }),
  "coat roughness": (textureRoughness, roughness) =>
    layered(scene, {
      albedoColor: Color3.Black(),
      coat: { textureRoughness, roughness, useRoughnessFromMainTexture: false },
    }),
  "sheen colour": (texture, x) =>
    layered(scene, {
      albedoColor: Color3.Black(),
      sheen: { texture, color: new Color3(x, x, x), roughness: 0.5, useRoughnessFromMainTexture: false },
    }),
  "sheen roughness": (textureRoughness, roughness) =>
    layered(scene, {
      albedoColor: Color3.Black(),
      sheen: { textureRoughness, roughness, useRoughnessFromMainTexture: false },
    }),
  "film weight": (texture, intensity) =>
    layered(scene, { albedoColor: Color3.Black(), film: { texture, intensity, indexOfRefraction: 2 } }),
  "film thickness": (thicknessTexture, x) =>
    layered(scene, {
      albedoColor: Color3.Black(),
      film: { thicknessTexture, minimumThickness: 0, maximumThickness: 400 * x, indexOfRefraction: 2 },
    }),
  transmission: (refractionIntensityTexture, refractionIntensity) =>
    layered(scene, { glass: { refractionIntensityTexture, refractionIntensity } }),
  "diffuse transmission": (translucencyIntensityTexture, translucencyIntensity) =>
    layered(scene, { translucency: { translucencyIntensityTexture, translucencyIntensity } }),
  "its colour": (translucencyColorTexture, x) =>
    layered(scene, { translucency: { translucencyColorTexture, tintColor: new Color3(x, x, x) } }),
  "OpenPBR's coat colour": (coatColorTexture, x) =>
    open({ coatWeight: 1, coatColorTexture, coatColor: new Color3(x, x, x) }),
  "OpenPBR's fuzz weight": (fuzzWeightTexture, fuzzWeight) =>
    open({ baseColor: Color3.Black(), fuzzWeightTexture, fuzzWeight }),
  "OpenPBR's anisotropy": (specularRoughnessAnisotropyTexture, specularRoughnessAnisotropy) =>
    open({ baseMetalness: 1, specularRoughness: 0.6, specularRoughnessAnisotropyTexture, specularRoughnessAnisotropy }),
  "OpenPBR's glass colour": (transmissionColorTexture, x) =>
    open({
      transmissionWeight: 1,
      geometryThinWalled: 1,
      transmissionColorTexture,
      transmissionColor: new Color3(x, x, x),
    }),
};

beforeAll(async () => {
  engine = await createWebGpuEngine({ width: 8, height: 8 });
  scene = new Scene(engine);
  // Only rays see these materials, so their own shaders need not compile.
  scene.whenReadyAsync = async () => {};
  OpenPBRMaterial._noiseTextures[scene.uniqueId] = texel(128, 128, 128, 255);
  tile = CreateGround("tile", {}, scene);
  // Glass is solid only if some mesh gives it a volume.
  volume = CreateBox("volume", {}, scene);
  volume.position.x = -10;
  // With all layers and maps in the scene from the start, one kernel serves every test.
  const all = [
    ...Object.values(LOBES).map(([create]) => create(0.5)),
    ...Object.values(MAPS).map((create) => create(texel(9, 9, 9, 9), 1)),
  ];
  all.forEach((material, i) => (Object.assign(CreateBox("other", {}, scene), { material }).position.x = 10 + i));
  ({ run } = await createShadingRig(scene, BODY, { isLayered: true, cells: 2 * CELLS }));
});
afterAll(() => engine.dispose());

describe.each(Object.entries(LOBES))("%s", (_, [create, angles = FROM_ABOVE]) => {
  it("passes the white furnace test", async () => {
    for (const roughness of [0, 0.15, 0.4, 0.7, 1]) {
      (await shade(create(roughness), angles)).forEach(({ albedo }, i) =>
        expect.soft(albedo, `roughness ${roughness}, ${angles[i]} degrees`).toEqual(near([1, 1, 1], 0.015)),
      );
    }
  });

  it("draws samples by its pdf, with the weights that its values give", async () => {
    for (const { cells, albedo, integral } of await shade(
      create(0.65),
      angles.filter((angle) => angle % 90 === 45),
      { draws: DRAWS, counts: true },
    )) {
      // Sparse cells are pooled, with the samples that were lost.
      const pooled = [DRAWS, DRAWS];
      let [chiSquare, freedom] = [0, 0];
      for (let i = 0; i < CELLS; i++) {
        const [count, expected] = [cells[i], cells[CELLS + i]];
        if (expected < 5) continue;
        chiSquare += (count - expected) ** 2 / expected;
        freedom++;
        pooled[0] -= count;
        pooled[1] -= expected;
      }
      chiSquare += (pooled[0] - pooled[1]) ** 2 / Math.max(pooled[1], 50);
      expect(freedom).toBeGreaterThan(30);
      expect(chiSquare).toBeLessThan(freedom + 4 * Math.sqrt(2 * freedom));
      expect(integral).toEqual(near(albedo, 0.02));
    }
  });
});

it.each([1.33, 1.5, 2.4])("reflects by Fresnel's equations on both sides of glass of index %f", async (ior) => {
  const results = await shade(solid(scene, ior), FROM_BOTH_SIDES, { draws: 16_384 });
  const expected = FROM_BOTH_SIDES.map((angle) =>
    fresnel((Math.min(angle, 180 - angle) * Math.PI) / 180, angle < 90 ? ior : 1 / ior),
  );
  expect(results.map(({ reflected }, i) => reflected[1] / expected[i])).toEqual(
    near(
      expected.map(() => 1),
      0.01,
    ),
  );
});

it("reflects from a film as a sum over wavelengths of its waves does", async () => {
  // The observer as piecewise Gaussians (Wyman, Sloan and Shirley 2013), for luminance.
  const bell = (x, mean, below, above) => Math.exp(-0.5 * ((x - mean) / (x < mean ? below : above)) ** 2);
  const response = (x) => 0.821 * bell(x, 568.8, 46.9, 40.5) + 0.286 * bell(x, 530.9, 16.3, 31.1);
  const [top, bottom] = [(1 - 2) / (1 + 2), (2 - 1.5) / (2 + 1.5)];
  for (const thickness of [70, 140, 210, 400]) {
    let [sum, total] = [0, 0];
    for (let wavelength = 380; wavelength < 780; wavelength++) {
      const wave = 2 * top * bottom * Math.cos((4 * Math.PI * 2 * thickness) / wavelength);
      sum += (response(wavelength) * (top ** 2 + bottom ** 2 + wave)) / (1 + (top * bottom) ** 2 + wave);
      total += response(wavelength);
    }
    const film = { indexOfRefraction: 2, maximumThickness: thickness };
    const [{ reflected }] = await shade(layered(scene, { albedoColor: Color3.Black(), film }), [0]);
    expect([0.2126 * reflected[0] + 0.7152 * reflected[1] + 0.0722 * reflected[2]]).toEqual(near([sum / total], 0.01));
  }
});

it("is rougher along the tangent, turned by the angle and by the map", async () => {
  const axisOf = async (anisotropy) => {
    const material = layered(scene, { metallic: 1, roughness: 0.1, anisotropy: { intensity: 0.5, ...anisotropy } });
    const [{ squares }] = await shade(material, [0]);
    return Math.atan2(2 * squares[3], squares[0] - squares[2]) / 2;
  };
  // The bitangent is the normal times the tangent, which is -z.
  tile.setVerticesData("tangent", Array(4).fill([1, 0, 0, 1]).flat());
  const axes = [
    await axisOf({}),
    await axisOf({ angle: 0.5 }),
    await axisOf({ angle: 0.3, texture: texel(218, 218, 255, 255) }),
  ];
  tile.removeVerticesData("tangent");
  expect(axes).toEqual(near([0, -0.5, -0.3 - Math.PI / 4], 0.02));
});

it.each(Object.entries(MAPS))("takes a map of %s as it takes the factor", async (_, create) => {
  const summary = async (material) => {
    const [{ reflected, transmitted, squares }] = await shade(material, [50]);
    return [...reflected, ...transmitted, ...squares];
  };
  const expected = await summary(create(null, 0.4));
  expect(await summary(create(texel(102, 102, 102, 102), 1))).toEqual(near(expected, 0.001));
  expect(await summary(create(null, 1))).not.toEqual(near(expected, 0.002));
});
