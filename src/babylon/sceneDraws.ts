// Puts a traced picture in the place of the meshes that it shows, among all else that a pass draws.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { SmartArray } from "@babylonjs/core/Misc/smartArray.js";
import type { RenderingGroup } from "@babylonjs/core/Rendering/renderingGroup.js";
import type { RenderingManager } from "@babylonjs/core/Rendering/renderingManager.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

/**
 * - "traced" is in the picture, and hides what is behind it. Only its depth is drawn.
 * - "glass" is in the picture, and hides nothing.
 * - "backdrop" lies beneath the picture.
 * - "solid" is a surface that rays miss. It may lie before or behind what they hit.
 * - "overlay" is drawn over the picture, as lines are.
 * - "hidden" is not drawn.
 */
export type DrawRole = "traced" | "glass" | "backdrop" | "solid" | "overlay" | "hidden";

const LISTS = ["_opaqueSubMeshes", "_alphaTestSubMeshes", "_transparentSubMeshes", "_depthOnlySubMeshes"] as const;
const [BLENDED, DEPTH] = [2, 3];

interface Draw {
  readonly subMesh: SubMesh;
  readonly group: RenderingGroup;
  /** In `LISTS`. */
  readonly list: number;
  readonly role: DrawRole;
}

/** The mesh that a submesh stands for, which is another for an instance or a level of detail. */
export function masterMeshOf(subMesh: SubMesh): Mesh {
  const mesh = subMesh.getRenderingMesh();
  return (mesh._masterMesh as Mesh | null) ?? mesh;
}

/** Has `draw` stand in for the manager's drawing, with its target bound and its camera active. Returns what ends that. */
export function interceptDraws(manager: RenderingManager, draw: (drawGroups: () => void) => void): () => void {
  const render: RenderingManager["render"] = (...args) =>
    draw(() => Object.getPrototypeOf(manager).render.apply(manager, args));
  manager.render = render;
  return () => void (manager.render === render && Reflect.deleteProperty(manager, "render"));
}

function listOf(draws: readonly Draw[]): SmartArray<SubMesh> {
  const data = draws.map(({ subMesh }) => subMesh);
  return Object.assign(new SmartArray<SubMesh>(0), { data, length: data.length });
}

function drawNow(scene: Scene, draws: readonly Draw[], isBlended: boolean = false): void {
  if (draws.length === 0) return;
  draws[0].group[isBlended ? "_renderTransparent" : "_renderOpaque"](listOf(draws));
  scene.getEngine().setAlphaMode(Constants.ALPHA_DISABLE);
}

function hasOwnDraws(group: RenderingGroup): boolean {
  return group["_particleSystems"].length + group["_edgesRenderers"].length > 0;
}

/** Draws the backdrop, then the picture, and then the rendering groups without what the picture shows. */
export function drawAroundPicture(
  scene: Scene,
  manager: RenderingManager,
  roleOf: (subMesh: SubMesh, isBlended: boolean) => DrawRole,
  drawPicture: () => void,
  drawGroups: () => void,
): void {
  const engine = scene.getEngine();
  const groups = manager.renderingGroups.filter(Boolean);
  const wholes = groups.map((group) => LISTS.map((name): SmartArray<SubMesh> => group[name]));
  const draws: Draw[] = [];
  groups.forEach((group, i) =>
    wholes[i].forEach((subMeshes, list) =>
      subMeshes.forEach((subMesh) => draws.push({ subMesh, group, list, role: roleOf(subMesh, list === BLENDED) })),
    ),
  );
  const having = (wanted: DrawRole): Draw[] => draws.filter(({ role, list }) => role === wanted && list !== DEPTH);
  const [traced, glass, backdrop] = [having("traced"), having("glass"), having("backdrop")];
  const lastTraced = Math.max(traced.at(-1)?.group.index ?? -1, glass.at(-1)?.group.index ?? -1);
  // Those of later groups are meant to be on top.
  const solids = having("solid").filter(({ group }) => group.index <= lastTraced);

  drawNow(scene, [...backdrop.filter(({ list }) => list !== BLENDED), ...solids]);
  const blendedBackdrop = backdrop.filter(({ list }) => list === BLENDED);
  drawNow(scene, blendedBackdrop, true);
  drawPicture();
  // Glass must hide the second draw of a solid behind it, but not lines and particles.
  const drawnSolids = new Set(glass.length > 0 ? solids : []);
  if (drawnSolids.size > 0) {
    engine.setColorWrite(false);
    drawNow(scene, [...traced, ...glass]);
    engine.setColorWrite(true);
    drawNow(scene, solids);
    engine.clear(null, false, true, false);
  }

  const occluders = [...traced, ...drawnSolids];
  const rest = draws.filter((draw) => (draw.role === "overlay" || draw.role === "solid") && !drawnSolids.has(draw));
  for (const group of groups) {
    const own = rest.filter((draw) => draw.group === group);
    // The picture has the meshes of later groups too, which would have covered this one's.
    const needsLater = own.length > 0 || hasOwnDraws(group) || !!scene.spriteManagers?.length;
    const depths = occluders.filter((draw) => draw.group === group || (needsLater && draw.group.index > group.index));
    LISTS.forEach((name, list) => {
      group[name] = listOf([...own.filter((draw) => draw.list === list), ...(list === DEPTH ? depths : [])]);
    });
  }
  try {
    drawGroups();
  } finally {
    // Babylon's lists stay whole, because frozen active meshes are not dispatched again.
    groups.forEach((group, i) => LISTS.forEach((name, list) => (group[name] = wholes[i][list])));
  }
}
