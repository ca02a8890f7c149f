import { ActionManager } from "@babylonjs/core/Actions/actionManager.js";
import { ExecuteCodeAction } from "@babylonjs/core/Actions/directActions.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { LensFlareSystem } from "@babylonjs/core/LensFlares/lensFlareSystem.js";
import "@babylonjs/core/LensFlares/lensFlareSystemSceneComponent.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { addSkeleton, createScene, rayAt } from "../support/scenes.js";

let scene, mesh;
/** A box that only its pose puts in the middle of the view, so that stock picking would miss it. */
beforeEach(async () => {
  scene = createScene();
  scene.enableRayTracing();
  mesh = CreateBox("box", {}, scene);
  mesh.position.y = 4;
  mesh.bakeCurrentTransformIntoVertices();
  addSkeleton(mesh).position = new Vector3(0, -4, 0);
  await scene.whenReadyAsync();
  scene.render();
});
afterEach(() => {
  scene.getEngine().dispose();
  vi.unstubAllGlobals();
});

describe("Babylon's own callers", () => {
  it("pointer events and action managers get traced picks", () => {
    const canvas = { style: {}, addEventListener() {}, removeEventListener() {}, focus() {} };
    const engine = scene.getEngine();
    vi.spyOn(engine, "getInputElement").mockReturnValue(canvas);
    vi.spyOn(engine, "getInputElementClientRect").mockReturnValue({ left: 0, top: 0, width: 200, height: 200 });
    vi.stubGlobal("document", { ...canvas, createElement: () => canvas });
    vi.stubGlobal("window", canvas);
    vi.stubGlobal("navigator", { userAgent: "Node" });
    scene.attachControl();
    const log = [];
    mesh.actionManager = new ActionManager(scene);
    for (const trigger of ["OnPointerOverTrigger", "OnPickDownTrigger"]) {
      mesh.actionManager.registerAction(new ExecuteCodeAction(ActionManager[trigger], () => log.push(trigger)));
    }
    scene.onPointerObservable.add(({ pickInfo }) => log.push(pickInfo.pickedMesh?.name));
    const event = { clientX: 101, clientY: 102, pointerId: 1, button: 0, pointerType: "mouse", preventDefault() {} };
    scene._inputManager._onPointerMove(event);
    scene._inputManager._onPointerDown(event);
    expect(log).toEqual(["OnPointerOverTrigger", "box", "OnPickDownTrigger", "box"]);
    scene.detachControl();
  });

  it("a lens flare is hidden by the posed mesh", () => {
    Object.assign(mesh, { isBlocker: true, material: scene.defaultMaterial });
    const flares = new LensFlareSystem("flares", { position: new Vector3(0, 0, 20) }, scene);
    expect(flares._isVisible()).toBe(false);
    mesh.skeleton.bones[1].position = new Vector3(9, 0, 0);
    expect(flares._isVisible()).toBe(true);
  });

  it("billboards face the camera that the pointer uses", () => {
    mesh.dispose();
    const sign = Object.assign(CreatePlane("sign", {}, scene), { billboardMode: 7 });
    expect(scene.pickWithRay(rayAt(0.4, 0)).distance).toBeCloseTo(5);
    const side = new FreeCamera("side", new Vector3(10, 0, 0), scene);
    side.setTarget(Vector3.Zero());
    Object.assign(scene, { activeCameras: [side, scene.activeCamera], cameraToUseForPointers: side });
    scene.render();
    const { pickedMesh, pickedPoint } = scene.pick(105, 100, undefined, false, side);
    expect(pickedMesh).toBe(sign);
    expect(pickedPoint.x).toBeCloseTo(0);
  });
});
