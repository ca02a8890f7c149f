// Random settings of Babylon's three materials, and of the lights and the sky around them.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { FresnelParameters } from "@babylonjs/core/Materials/fresnelParameters.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { addEnvironment } from "../effects/lightingRig.js";
import { MATERIALS } from "../effects/shadowMaterials.js";

function diceOf(scene, random) {
  const between = (low, high) => low + (high - low) * random();
  const color = (low = 0.1, high = 1) => new Color3(between(low, high), between(low, high), between(low, high));
  const bytes = (texel) => Uint8Array.from({ length: 16 }, (_, i) => texel(i % 4));
  const texture = (texel = () => between(60, 255)) => RawTexture.CreateRGBATexture(bytes(texel), 2, 2, scene);
  const chosen = [];
  return {
    between,
    color,
    texture,
    chosen,
    normalMap: () => texture((channel) => (channel < 2 ? between(100, 156) : 255)),
    direction: () => new Vector3(between(-1, 1), between(-1, 1), between(-1, 1)).normalize(),
    /** A cube whose faces differ. */
    sky() {
      const { environmentTexture } = scene;
      const faces = [0, 1, 2, 3, 4, 5].map(() => color().asArray());
      const cube = Object.assign(
        addEnvironment(scene, (face) => faces[face]),
        { level: between(0.5, 1.5) },
      );
      scene.environmentTexture = environmentTexture;
      return cube;
    },
    /** Runs each edit with this chance. */
    some(chance, edits) {
      for (const [name, edit] of Object.entries(edits)) {
        if (random() >= chance) continue;
        chosen.push(name);
        edit();
      }
    },
  };
}

function standard(material, { between, color, texture, normalMap, sky, some }) {
  Object.assign(material, { diffuseColor: color(), specularColor: color(0, 0.6), specularPower: between(2, 200) });
  some(0.25, {
    emissive: () => (material.emissiveColor = color(0, 0.5)),
    ambient: () => (material.ambientColor = color()),
    diffuseTexture: () => (material.diffuseTexture = texture()),
    ambientTexture: () => (material.ambientTexture = texture()),
    bump: () => (material.bumpTexture = normalMap()),
    lightmap: () => Object.assign(material, { lightmapTexture: texture(), useLightmapAsShadowmap: true }),
    reflection: () => (material.reflectionTexture = Object.assign(sky(), { level: between(0.1, 0.6) })),
    fresnel: () => (material.reflectionFresnelParameters = material.diffuseFresnelParameters = new FresnelParameters()),
    illumination: () => (material.useEmissiveAsIllumination = true),
    unlit: () => Object.assign(material, { disableLighting: true, emissiveColor: color() }),
    blended: () => (material.alpha = between(0.3, 0.9)),
  });
}

function pbr(material, { between, color, texture, normalMap, sky, some }) {
  const { clearCoat, sheen, subSurface, iridescence, anisotropy, brdf } = material;
  Object.assign(material, { albedoColor: color(), metallic: Math.round(between(0, 2)) / 2, roughness: between(0, 1) });
  some(0.25, {
    gloss: () => Object.assign(material, { metallic: null, roughness: null, reflectivityColor: color(0, 0.5) }),
    intensities: () => Object.assign(material, { environmentIntensity: between(0, 2), directIntensity: between(0, 2) }),
    specular: () => Object.assign(material, { specularIntensity: between(0, 2), metallicF0Factor: between(0, 1) }),
    ambient: () => Object.assign(material, { ambientColor: color(), ambientTexture: texture() }),
    albedoTexture: () => (material.albedoTexture = texture()),
    bump: () => (material.bumpTexture = normalMap()),
    ownSky: () => Object.assign(material, { reflectionTexture: sky(), reflectionColor: color() }),
    coat: () => Object.assign(clearCoat, { isEnabled: true, intensity: between(0, 1), roughness: between(0, 0.5) }),
    tint: () => Object.assign(clearCoat, { isTintEnabled: true, tintColor: color() }),
    sheen: () => Object.assign(sheen, { isEnabled: true, color: color(), roughness: 0.5, albedoScaling: true }),
    iridescence: () => (iridescence.isEnabled = true),
    anisotropy: () => (anisotropy.isEnabled = true),
    glass: () => Object.assign(subSurface, { isRefractionEnabled: true, refractionIntensity: between(0.5, 1) }),
    layered: () => (brdf.useLegacySpecularEnergyConservation = false),
    burley: () => (brdf.baseDiffuseModel = Constants.MATERIAL_DIFFUSE_MODEL_BURLEY),
    blended: () => (material.alpha = between(0.3, 0.9)),
  });
  some(0.1, { unlit: () => (material.unlit = true), noLights: () => (material.disableLighting = true) });
}

function openPbr(material, { between, color, texture, normalMap, some }) {
  const baseMetalness = Math.round(between(0, 2)) / 2;
  Object.assign(material, { baseColor: color(), baseMetalness, specularRoughness: between(0, 1) });
  some(0.25, {
    intensities: () => Object.assign(material, { environmentIntensity: between(0, 2), directIntensity: between(0, 2) }),
    specular: () => Object.assign(material, { specularWeight: between(0, 1), specularColor: color() }),
    baseTexture: () => (material.baseColorTexture = texture()),
    occlusion: () => (material.ambientOcclusionTexture = texture()),
    bump: () => (material.geometryNormalTexture = normalMap()),
    coat: () =>
      Object.assign(material, { coatWeight: between(0, 1), coatRoughness: between(0, 0.5), coatColor: color() }),
    film: () => (material.thinFilmWeight = 1),
    blended: () => (material.geometryOpacity = between(0.3, 0.9)),
  });
}

const STYLISTS = { standard, pbr, openPbr };
export const KINDS = Object.keys(STYLISTS);

/** Gives the mesh a material and its scene lights. Returns the lights that can have shadows, and what was chosen. */
export function dressRandomly(mesh, kind, size, random) {
  const scene = mesh.getScene();
  const dice = diceOf(scene, random);
  const { between, color, direction, sky, some } = dice;
  STYLISTS[kind]((mesh.material = MATERIALS[kind](scene)), dice);
  const lights = [];
  const add = (light, scale = 1) => Object.assign(light, { diffuse: color(), intensity: scale * between(0.2, 1) });
  const hemisphere = () =>
    Object.assign(add(new HemisphericLight("sky", direction(), scene)), { groundColor: color(0) });
  const squared = kind === "standard" ? 1 : 9 * size ** 2;
  const place = direction().scale(3 * size);
  some(0.6, {
    environment: () => Object.assign(scene, { environmentTexture: sky(), environmentIntensity: between(0.3, 1.5) }),
    hemisphere,
    sun: () => lights.push(add(new DirectionalLight("sun", direction(), scene))),
  });
  some(0.25, {
    point: () => lights.push(add(new PointLight("point", direction().scale(3 * size), scene), squared)),
    spot: () => lights.push(add(new SpotLight("spot", place, place.negate().normalize(), 1, 2, scene), squared)),
    excluded: () => hemisphere().excludedMeshes.push(mesh),
    sceneAmbient: () => (scene.ambientColor = color(0, 0.5)),
  });
  if (!dice.chosen.includes("hemisphere") && (kind === "standard" || !scene.environmentTexture)) hemisphere();
  return { lights, chosen: dice.chosen };
}
