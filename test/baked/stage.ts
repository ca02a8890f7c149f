// Planes in a row before an orthographic camera, and bakes made by hand. It runs under Node and in a browser.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawCubeTexture } from "@babylonjs/core/Materials/Textures/rawCubeTexture.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { SphericalPolynomial } from "@babylonjs/core/Maths/sphericalPolynomial.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { ToHalfFloat } from "@babylonjs/core/Misc/halfFloat.js";
import { Scene } from "@babylonjs/core/scene.js";
import { BakedLighting } from "../../src/baked/bakedLighting.js";

/** The view is 8 units wide and 2 high. */
const PIXELS_PER_UNIT = 8;
/** A page has four cells of 4 by 4 texels in a row. Those of the second page count on from 4. */
const CELL = 4;
const [WIDTH, PAGES] = [4 * CELL, 2];

export const times = (color, factor) => color.map((value) => value * factor);
/** No two are alike, and most are above 1. */
export const colorOf = (cell) => [0.25 * (cell + 1), 2 - 0.125 * cell, cell % 2 ? 0.5 : 6];

/** A plane's four corners, from the middle of a cell's first texel to that of its last. */
const CORNERS = [1, 1, 7, 1, 7, 7, 1, 7].map((eighths) => Math.round((eighths / 8) * 65535) / 65535);
export const whole = () => ({ sourceVertices: null, indices: null, uvs: Float32Array.from(CORNERS) });

/** Each of the plane's triangles has vertices of its own, in another order. */
export function split() {
  const sourceVertices = Uint32Array.of(3, 2, 0, 2, 1, 0);
  const uvs = Float32Array.from([...sourceVertices].flatMap((vertex) => CORNERS.slice(2 * vertex, 2 * vertex + 2)));
  return { sourceVertices, indices: Uint32Array.of(5, 4, 3, 2, 1, 0), uvs };
}

export function receiver(mesh, cells, geometry = whole(), isTwoSided = false) {
  const places = [cells].flat().flatMap((cell) => [(cell % 4) * CELL, 0, CELL, CELL, cell >> 2]);
  return { mesh, geometry, isTwoSided, places: Uint16Array.from(places) };
}

/** Four values for each texel, from `texel(cell, x, y)`. */
export function paint(texel) {
  return Array.from({ length: WIDTH * CELL * PAGES }, (_, i) => {
    const [x, y, page] = [i % WIDTH, Math.floor(i / WIDTH) % CELL, Math.floor(i / WIDTH / CELL)];
    return texel(4 * page + Math.floor(x / CELL), x % CELL, y);
  }).flat();
}

export const halves = (values) => Uint16Array.from(values, ToHalfFloat);

export function bakeData(receivers, more = {}) {
  const light = halves(paint((cell) => [...colorOf(cell), 0.5]));
  const size = { width: WIDTH, height: CELL, pageCount: PAGES };
  const flags = { isOcclusionOnly: false, isPerVertex: false };
  return { ...size, ...flags, light, scale: 1, directions: null, receivers, lights: [], probes: null, ...more };
}

/** Three probes along x, at -4, 0 and 4. `texel` and `reach` take a probe's number along x, and a face. */
export function probeRow(texel, reach = (_x, _face) => 255) {
  const faces = (value) => Array.from({ length: 12 * 6 }, (_, i) => value(Math.floor(i / 6) % 3, i % 6)).flat();
  const light = halves(faces(texel));
  return { origin: [-4, -1, -1], spacing: [4, 2, 2], counts: [3, 2, 2], light, reach: Uint8Array.from(faces(reach)) };
}

export class Stage {
  /** For each look, what was drawn and what should have been. */
  looks = [];

  constructor(engine) {
    const scene = (this.scene = new Scene(engine));
    scene.clearColor = new Color4(0, 0, 0, 1);
    scene.imageProcessingConfiguration.applyByPostProcess = true;
    const camera = new FreeCamera("camera", new Vector3(0, 0, -100), scene);
    Object.assign(camera, { mode: 1, orthoLeft: -4, orthoRight: 4, orthoBottom: -1, orthoTop: 1 });
    const size = { width: 8 * PIXELS_PER_UNIT, height: 2 * PIXELS_PER_UNIT };
    camera.outputRenderTarget = new RenderTargetTexture("linear", size, scene, {
      type: Constants.TEXTURETYPE_HALF_FLOAT,
    });
    this.matte = this.pbr();
  }

  /** By default it is white and reflects nothing, so it shows the light as it is. */
  pbr(settings = {}) {
    const matte = { metallic: 0, roughness: 1, metallicF0Factor: 0 };
    return Object.assign(new PBRMaterial("pbr", this.scene), matte, settings);
  }

  standard(settings = {}) {
    return Object.assign(new StandardMaterial("standard", this.scene), { specularColor: Color3.Black() }, settings);
  }

  plane(x, material = this.matte, name = "plane") {
    const mesh = Object.assign(CreatePlane(name, {}, this.scene), { material });
    mesh.position.x = x;
    return mesh;
  }

  instance(mesh, x) {
    return Object.assign(mesh.createInstance(mesh.name), { position: new Vector3(x, 0, 0) });
  }

  /** An environment of 1 in every direction. */
  addSky() {
    const sky = new RawCubeTexture(this.scene, Array(6).fill(new Uint8Array(4).fill(255)), 1);
    const sphericalPolynomial = new SphericalPolynomial();
    sphericalPolynomial.addAmbient(Color3.White());
    return (this.scene.environmentTexture = Object.assign(sky, { gammaSpace: false, sphericalPolynomial }));
  }

  bake(receivers, more) {
    return new BakedLighting(this.scene, bakeData(receivers, more));
  }

  /** Returns what gives the colour at a place of the view. */
  async draw(frames = 1) {
    const { scene } = this;
    const engine = scene.getEngine();
    // Babylon's own wait looks only ten times a second.
    while (!scene.isReady()) await new Promise((resolve) => setTimeout(resolve, 5));
    for (let frame = 0; frame < frames; frame++) {
      engine.beginFrame();
      scene.render();
      engine.endFrame();
    }
    const pixels = await scene.activeCamera.outputRenderTarget.readPixels(0, 0, null, true);
    if (engine.gpuErrors?.length) throw new Error(engine.gpuErrors.splice(0)[0]);
    return (x, y = 0) => {
      const at =
        4 * (Math.floor((y + 1) * PIXELS_PER_UNIT) * 8 * PIXELS_PER_UNIT + Math.floor((x + 4) * PIXELS_PER_UNIT));
      return [...pixels.subarray(at, at + 3)];
    };
  }

  /** Draws, and notes each `[x or [x, y], colour]` beside what is there. */
  async look(...expectations) {
    const colorAt = await this.draw();
    for (const [at, expected] of expectations) this.looks.push({ at, drawn: colorAt(...[at].flat()), expected });
  }

  /** The looks that are more than 1.5% off. */
  get misses() {
    const isNear = (value, expected) => Math.abs(value - expected) <= 0.015 * expected + 0.002;
    return this.looks
      .map((look, number) => JSON.stringify({ number, ...look }))
      .filter((_, i) => !this.looks[i].drawn.every((value, k) => isNear(value, this.looks[i].expected[k])));
  }
}
