// A CAD viewer: hover, lasso selection, a section plane with caps, and measuring. None of it needs WebGPU.
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import "@babylonjs/core/Culling/ray.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateLathe } from "@babylonjs/core/Meshes/Builders/latheBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import {
  CreateSectionCaps,
  DistanceBetweenMeshes,
  FindSections,
  SelectInLasso,
  SnapToEdge,
  SnapToVertex,
  type MeshSection,
  type RayTracing,
} from "babylon-raytracing";

/** A mesh, or one of its thin instances. */
type Part = { mesh: AbstractMesh; thinInstanceIndex: number };
type Point = { x: number; y: number };
type Spot = Part & { point: Vector3; kind: "vertex" | "edge" | "face" };

/** In pixels: how far a snap reaches, and how far the pointer may move in a click. */
const REACH = 9;

const FILL = "position: fixed; inset: 0; width: 100%; height: 100%";
document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="${FILL}; touch-action: none"></canvas>
  <svg style="${FILL}; pointer-events: none" stroke="#ffc66d" stroke-width="2" fill="#ffc66d33" fill-rule="evenodd">
    <polygon stroke-dasharray="5 4" /><path />
    <text fill="#fff" stroke="#16151c" stroke-width="5" paint-order="stroke" text-anchor="middle" font-size="16" />
  </svg>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Tool <select name="tool"><option>Orbit<option>Lasso<option>Measure</select></label>
    <label>Lasso takes <select name="takes"><option>What it sees<option>All it touches<option>All inside it</select></label>
    <label>Section <select name="axis"><option value="">None<option>x<option>y<option selected>z</select></label>
    <label>Depth <input name="depth" type="range" max="100" step="0.1" value="50"><small>Choose a section first.</small></label>
    <label>Under pointer <output name="hovered">–</output></label>
    <label>Selected <output name="selected">–</output></label>
    <label>Cut area <output name="area">–</output></label>
    <label>Distance <output name="distance">–</output></label>
    <label>Clearance <output name="gap">–</output></label>
  </form>`,
);
const ui: Record<string, HTMLInputElement> = document.forms[0];
const canvas = document.querySelector("canvas")!;
const [lassoLine, ruler, rulerText] = document.querySelector("canvas + svg")!.children;
const format = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 5 });

async function main() {
  const options = { antialias: true, adaptToDeviceRatio: true };
  const hasWebGpu = await WebGPUEngine.IsSupportedAsync;
  const engine = hasWebGpu ? await WebGPUEngine.CreateAsync(canvas, options) : new Engine(canvas, true, options);
  addEventListener("resize", () => engine.resize());
  const scene = new Scene(engine);
  const camera = createStudio(scene);
  const assembly = createAssembly(scene);

  const rt = scene.enableRayTracing();
  // Picks pass through what the section plane has removed.
  rt.pickOptions = { clipPlanes: true };
  const section = new Section(rt, scene);
  const showHover = createHighlight(rt, section, "#ffffff", 0.3);
  const showSelection = createHighlight(rt, section, "#ff9d1f", 0.65);
  let selected: Part[] = [];
  const select = (parts: Part[]): void => {
    showSelection((selected = parts));
    ui.selected.value = parts.length > 1 ? `${parts.length} parts` : (parts[0]?.mesh.name ?? "–");
  };

  const pick = ({ x, y }: Point): Spot | null => {
    const { pickedMesh: mesh, thinInstanceIndex, pickedPoint, subMeshId } = scene.pick(x, y);
    return mesh && { ...section.partOf({ mesh, thinInstanceIndex }, subMeshId), point: pickedPoint!, kind: "face" };
  };
  const snap = (pointer: Point): Spot | null => {
    const options = { radius: REACH, clipPlanes: true };
    const vertex = SnapToVertex(rt, pointer, options);
    const found = vertex ?? SnapToEdge(rt, pointer, options);
    if (!found) return pick(pointer);
    return { ...section.partOf(found, found.subMeshId), point: found.point, kind: vertex ? "vertex" : "edge" };
  };
  const selectInLasso = (points: Point[]): Part[] => {
    const found: Part[] = SelectInLasso(rt, points, {
      visibleOnly: ui.takes.value === "What it sees",
      whollyInside: ui.takes.value === "All inside it",
      clipPlanes: true,
      predicate: (mesh) => mesh !== section.caps,
    });
    // A part may show nothing but its cap.
    if (ui.takes.value === "What it sees") found.push(...section.findCapsIn(points, found));
    return found;
  };

  let hovered: Spot | null = null;
  let ends: Spot[] = [];
  const hover = (spot: Spot | null): void => {
    if (!spot || !hovered || !isSame(spot, hovered)) showHover(spot ? [spot] : []);
    hovered = spot;
    ui.hovered.value = !spot ? "–" : spot.mesh.name + (ui.tool.value === "Measure" ? ` (${spot.kind})` : "");
  };
  const measure = (spots: Spot[]): void => {
    const [a, b] = (ends = spots);
    ui.distance.value = b ? format(Vector3.Distance(a.point, b.point)) : "–";
    const gap = b && a.mesh !== b.mesh ? DistanceBetweenMeshes(rt, a.mesh, b.mesh) : null;
    ui.gap.value = gap?.hit ? format(gap.distance) : "–";
  };

  /** Where the pointer has been since it went down. */
  let path: Point[] = [];
  const find = (pointer: Point): Spot | null => (ui.tool.value === "Measure" ? snap : pick)(pointer);
  canvas.onpointerdown = ({ x, y, isPrimary, button, pointerId }) => {
    path = isPrimary && button === 0 ? [{ x, y }] : [];
    canvas.setPointerCapture(pointerId);
  };
  canvas.onpointermove = ({ x, y, buttons }) => {
    if (buttons === 0) hover(find({ x, y }));
    else if (path.length > 0) path.push({ x, y });
  };
  canvas.onpointercancel = () => (path = []);
  canvas.onpointerup = ({ x, y }) => {
    const points = path.splice(0);
    if (points.some((point) => Math.hypot(point.x - x, point.y - y) > REACH)) {
      if (ui.tool.value === "Lasso") select(selectInLasso(points));
    } else if (points.length > 0) {
      hover(find({ x, y }));
      if (ui.tool.value !== "Measure") select(hovered ? [hovered] : []);
      else measure(!hovered ? [] : ends.length === 1 ? [ends[0], hovered] : [hovered]);
    }
  };

  let bounds = frame(camera, assembly);
  const cut = (): void => {
    ui.depth.disabled = !ui.axis.value;
    section.cut(ui.axis.value as "x" | "y" | "z" | "", +ui.depth.value / 100, bounds);
    ui.area.value = ui.axis.value ? format(section.area) : "–";
    hover(null);
    select(selected);
  };
  ui.axis.oninput = ui.depth.oninput = cut;
  ui.tool.oninput = () => (ui.tool.value === "Lasso" ? camera.detachControl() : camera.attachControl());
  cut();

  engine.runRenderLoop(() => {
    scene.render();
    lassoLine.setAttribute("points", ui.tool.value === "Lasso" ? path.map(({ x, y }) => `${x},${y}`).join(" ") : "");
    drawRuler(scene, ui.tool.value === "Measure" && hovered ? [...ends, hovered] : ends);
  });

  return {
    scenes: [scene],
    /** To show a model of your own, add it to the scene and then call this. */
    onModel(model: AssetContainer): void {
      for (const mesh of assembly.splice(0)) mesh.dispose();
      for (const light of model.lights) light.setEnabled(false);
      // Metal would be black with no sky to reflect.
      for (const material of model.materials) if ("metallic" in material) material.metallic = 0;
      select([]);
      measure([]);
      bounds = frame(camera, model.meshes);
      cut();
    },
  };
}

function isSame(a: Part, b: Part): boolean {
  return a.mesh === b.mesh && a.thinInstanceIndex === b.thinInstanceIndex;
}

/** The scene's clip plane, and the hatched caps that close what it cuts. */
class Section {
  caps: Mesh | null = null;
  cuts: MeshSection[] = [];
  readonly scene: Scene;
  private readonly rt: RayTracing;
  private readonly material: StandardMaterial;
  private readonly hatching: RawTexture;

  constructor(rt: RayTracing, scene: Scene) {
    [this.rt, this.scene] = [rt, scene];
    const shade = (texel: number): number => ((texel + (texel >> 4)) % 16 < 3 ? 140 : 255);
    const texels = Uint8Array.from({ length: 4 * 16 * 16 }, (_, i) => shade(i >> 2));
    this.hatching = RawTexture.CreateRGBATexture(texels, 16, 16, scene);
    this.hatching.wrapU = this.hatching.wrapV = RawTexture.WRAP_ADDRESSMODE;
    this.material = new StandardMaterial("Caps", scene);
    Object.assign(this.material, {
      diffuseTexture: this.hatching,
      emissiveColor: Color3.White(),
      disableLighting: true,
    });
  }

  get area(): number {
    return this.cuts.flatMap(({ loops }) => loops).reduce((sum, { area }) => sum + area, 0);
  }

  /** Removes a share of the box from the high end of an axis, or nothing if there is no axis. */
  cut(axis: "x" | "y" | "z" | "", share: number, { min, max }: Bounds): void {
    const { scene } = this;
    this.caps?.dispose();
    [this.caps, this.cuts, scene.clipPlane] = [null, [], null];
    if (!axis) return;
    const normal = Object.assign(Vector3.Zero(), { [axis]: 1 });
    scene.clipPlane = Plane.FromPositionAndNormal(Vector3.Lerp(max, min, share), normal);
    this.cuts = FindSections(this.rt, scene.clipPlane);
    const color = ({ mesh }: MeshSection): Color3 => Color3.Lerp(colorOf(mesh.material), Color3.White(), 0.25);
    this.caps = CreateSectionCaps("Caps", this.cuts, { color, subMeshes: true }, scene);
    this.caps.material = this.material;
    this.hatching.uScale = this.hatching.vScale = 70 / (Vector3.Distance(min, max) || 1);
  }

  /** A cap stands for the part that it closes. */
  partOf(found: Part, subMeshId: number): Part {
    const { mesh, thinInstanceIndex } = found.mesh === this.caps ? this.cuts[subMeshId] : found;
    return { mesh, thinInstanceIndex };
  }

  /** The parts whose caps are seen in a lasso, but for those that are known. */
  findCapsIn(points: Point[], known: Part[]): Part[] {
    const predicate = (mesh: AbstractMesh): boolean => mesh === this.caps;
    const [seen] = SelectInLasso(this.rt, points, { level: "faces", visibleOnly: true, clipPlanes: true, predicate });
    return [...new Set(seen?.subMeshIds)]
      .map((id) => this.cuts[id])
      .filter((cut) => !known.some((part) => isSame(part, cut)));
  }
}

function colorOf(material: Material | null): Color3 {
  const { albedoColor, diffuseColor } = (material ?? {}) as { albedoColor?: Color3; diffuseColor?: Color3 };
  return albedoColor?.toGammaSpace() ?? diffuseColor ?? Color3.Gray();
}

/** Returns a function that tints parts. It draws their geometry again, which works for every kind of instance. */
function createHighlight(rt: RayTracing, section: Section, color: string, alpha: number): (parts: Part[]) => void {
  const { scene } = section;
  const material = new StandardMaterial("Highlight", scene);
  Object.assign(material, { emissiveColor: Color3.FromHexString(color), disableLighting: true, alpha });
  Object.assign(material, { backFaceCulling: false, zOffset: -1, zOffsetUnits: -4 });
  let ghosts: Mesh[] = [];
  return (parts) => {
    for (const ghost of ghosts) ghost.dispose();
    ghosts = parts.map(({ mesh, thinInstanceIndex }) => {
      const ghost = new Mesh("Highlight", scene);
      mesh.geometry?.applyToMesh(ghost);
      const { skeleton, morphTargetManager } = mesh;
      Object.assign(ghost, { skeleton, morphTargetManager, useVertexColors: false });
      const local =
        thinInstanceIndex < 0 ? Matrix.Identity() : (mesh as Mesh).thinInstanceGetWorldMatrices()[thinInstanceIndex];
      ghost.freezeWorldMatrix(local.multiply(mesh.getWorldMatrix()));
      return ghost;
    });
    const cuts = section.cuts.filter((cut) => parts.some((part) => isSame(part, cut)));
    if (cuts.length > 0) ghosts.push(CreateSectionCaps("Highlight", cuts));
    for (const ghost of ghosts)
      rt.setMeshOptions(Object.assign(ghost, { material, isPickable: false }), { excluded: true });
  };
}

/** Marks each spot, as a square, a diamond or a cross by its kind, and joins the first two. */
function drawRuler(scene: Scene, spots: Spot[]): void {
  const marks = { vertex: "m-5-5h10v10h-10z", edge: "m0-7l7 7-7 7-7-7z", face: "m-6 0h12m-6-6v12" };
  const screen = scene.activeCamera!.viewport.toGlobal(canvas.clientWidth, canvas.clientHeight);
  const places = spots.map(({ point }) =>
    Vector3.Project(point, Matrix.IdentityReadOnly, scene.getTransformMatrix(), screen),
  );
  const [a, b] = places;
  const line = b ? `M${a.x} ${a.y}L${b.x} ${b.y}` : "";
  ruler.setAttribute("d", places.map(({ x, y }, i) => `M${x} ${y}${marks[spots[i].kind]}`).join("") + line);
  rulerText.textContent = b ? format(Vector3.Distance(spots[0].point, spots[1].point)) : "";
  if (b) rulerText.setAttribute("transform", `translate(${(a.x + b.x) / 2} ${(a.y + b.y) / 2 - 10})`);
}

// From here on it is plain Babylon: the camera, the lights and an assembly to look at.

type Bounds = { min: Vector3; max: Vector3 };

function createStudio(scene: Scene): ArcRotateCamera {
  scene.clearColor = new Color4(0.17, 0.19, 0.24, 1);
  const camera = new ArcRotateCamera("Camera", 0, 1, 1, Vector3.Zero(), scene);
  Object.assign(camera, { fov: 0.5, wheelDeltaPercentage: 0.01, useNaturalPinchZoom: true });
  camera.attachControl();
  Object.assign(new HemisphericLight("Sky", Vector3.Up(), scene), { intensity: 0.6, groundColor: Color3.Gray() });
  Object.assign(new DirectionalLight("Headlamp", new Vector3(0.5, -0.4, 1), scene), { intensity: 0.6, parent: camera });
  return camera;
}

function frame(camera: ArcRotateCamera, meshes: AbstractMesh[]): Bounds {
  const shown = new Set(meshes);
  const { min, max } = camera.getScene().getWorldExtends((mesh) => shown.has(mesh));
  const size = Vector3.Distance(min, max) || 1;
  const radius = (1.9 * size) / Math.min(camera.getEngine().getAspectRatio(camera), 1);
  Object.assign(camera, { target: Vector3.Center(min, max), alpha: 1.05, beta: 1.15, radius });
  Object.assign(camera, {
    minZ: size / 100,
    maxZ: 50 * size,
    lowerRadiusLimit: size / 50,
    upperRadiusLimit: 4 * radius,
  });
  camera.panningSensibility = 2000 / size;
  return { min, max };
}

/** A shaft in two ball bearings, in a housing with bolted covers. Its units are millimetres, and its axis is x. */
function createAssembly(scene: Scene): AbstractMesh[] {
  const paint = (mesh: Mesh, color: string): Mesh => {
    const colors = { diffuseColor: Color3.FromHexString(color), specularColor: new Color3(0.25, 0.25, 0.25) };
    return Object.assign(mesh, { material: Object.assign(new StandardMaterial(mesh.name, scene), colors) });
  };
  /** `outline` is a closed list of radii and places along the axis. Each corner is doubled, to stay sharp. */
  const turn = (name: string, color: string, outline: number[], tessellation = 64): Mesh => {
    const corners = outline.flatMap((radius, i) => (i % 2 ? [] : new Vector3(radius, outline[i + 1], 0)));
    const shape = corners.flatMap((corner, i) => [corner, corners[(i + 1) % corners.length]]);
    const mesh = CreateLathe(name, { shape, tessellation }, scene);
    return paint(mesh.bakeTransformIntoVertices(Matrix.RotationZ(-Math.PI / 2)), color);
  };
  const parts: AbstractMesh[] = [];
  /** Places a mesh and its instances in a ring, at each end of the housing. */
  const repeat = (mesh: Mesh, along: number, radius = 0, count = 1): void => {
    const { name } = mesh;
    for (let i = 0; i < 2 * count; i++) {
      const [side, angle] = [i < count ? 1 : -1, (2 * Math.PI * i) / count];
      const part = Object.assign(i === 0 ? mesh : mesh.createInstance(name), { name: `${name} ${i + 1}` });
      part.position.set(side * along, radius * Math.cos(angle), radius * Math.sin(angle));
      part.rotation.set(0, side > 0 ? 0 : Math.PI, 0);
      parts.push(part);
    }
  };
  // prettier-ignore
  parts.push(
    turn("Housing", "#3f7fbf", [42, -60, 70, -60, 70, -48, 54, -48, 50, -44, 50, 44, 54, 48, 70, 48, 70, 60, 42, 60, 42, 36, 38, 36, 38, -36, 42, -36]),
    turn("Shaft", "#c3c8d0", [0, -110, 13, -110, 15, -108, 15, -56, 20, -56, 20, -36, 24, -36, 24, 36, 20, 36, 20, 56, 15, 56, 15, 108, 13, 110, 0, 110]),
    turn("Rotor", "#d9793c", [24, -26, 35, -26, 35, 26, 24, 26]),
    turn("Pulley", "#62a877", [15, 84, 24, 84, 24, 90, 46, 90, 46, 92, 39, 96, 39, 98, 46, 102, 46, 104, 15, 104]),
  );
  repeat(turn("Cover", "#e2b94b", [17, 0, 36, 0, 36, -4, 42, -4, 42, 0, 70, 0, 70, 8, 30, 8, 26, 14, 17, 14]), 60);
  repeat(turn("Seal", "#c9463d", [15, 0, 17, 0, 17, 10, 15, 10]), 62);
  repeat(turn("Outer race", "#8b93a3", [35, -10, 42, -10, 42, 10, 35, 10, 35, 4, 37, 2, 37, -2, 35, -4]), 46);
  repeat(turn("Inner race", "#8b93a3", [20, -10, 27, -10, 27, -4, 25, -2, 25, 2, 27, 4, 27, 10, 20, 10]), 46);
  repeat(paint(CreateSphere("Ball", { diameter: 11.2, segments: 9 }, scene), "#f2f4f8"), 46, 31, 12);
  repeat(turn("Bolt", "#5c6270", [0, 0, 6.5, 0, 6.5, 4, 5, 5.5, 0, 5.5], 6).convertToFlatShadedMesh(), 68, 61, 8);
  return parts;
}

export default main();
