import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { SmartArray } from "@babylonjs/core/Misc/smartArray.js";
import { ObjectRenderer } from "@babylonjs/core/Rendering/objectRenderer.js";
import { withoutPrePass } from "../../engine/cameraStep.js";
import { isDrawFrozen } from "../../engine/materialShaders.js";
import type { CameraPose } from "./cameraPose.js";
import type { EffectRunner } from "./runner.js";

/** The first `length` of `data`, as in a SmartArray. */
export interface MeshList {
  readonly data: readonly AbstractMesh[];
  readonly length: number;
}

const NAME = "ray tracing surfaces";

/**
 * The nearest receiver at each pixel: depth, normals and roughness in one float texture. The meshes' own materials draw
 * it, with another output, so that it has their cut-outs, clip planes and normal maps, unless a stand-in will do.
 */
export class SurfaceBuffer {
  readonly texture: RenderTargetTexture;
  private readonly renderer: ObjectRenderer;
  private readonly receivers: AbstractMesh[] = [];
  private pose: CameraPose | null = null;

  constructor(
    private readonly runner: EffectRunner,
    camera: Camera,
  ) {
    const { scene } = runner;
    const renderer = (this.renderer = new ObjectRenderer(NAME, scene));
    renderer.activeCamera = camera;
    renderer.renderParticles = renderer.enableOutlineRendering = false;
    renderer.forceLayerMaskCheck = true;
    renderer.getCustomRenderList = () => this.receivers;
    renderer.customIsReadyFunction = (mesh) => mesh.isReady(isDrawFrozen(mesh));
    renderer.customRenderFunction = (opaque, alphaTested, blended) => {
      for (const subMeshes of [opaque, alphaTested, blended]) this.draw(subMeshes);
    };
    // The camera would work its aspect ratio out anew, from whichever target is bound.
    renderer.dontSetTransformationMatrix = true;
    renderer.onInitRenderingObservable.add(() => scene.setTransformMatrix(this.pose!.view, this.pose!.projection));

    const texture = (this.texture = new RenderTargetTexture(NAME, 1, scene, {
      type: Constants.TEXTURETYPE_FLOAT,
      samplingMode: Constants.TEXTURE_NEAREST_SAMPLINGMODE,
      generateStencilBuffer: scene.getEngine().isStencilEnable,
      existingObjectRenderer: renderer,
    }));
    texture.clearColor = new Color4(0, 0, 0, 0);
    texture.ignoreCameraViewport = texture.noPrePassRenderer = true;
    scene.removeTexture(texture);
  }

  get passId(): number {
    return this.renderer.renderPassId;
  }

  /** Starts to compile the receivers' shaders, and says whether they are done. */
  isReady(): boolean {
    const { scene } = this.runner;
    const engine = scene.getEngine();
    const { currentRenderPassId } = engine;
    engine.currentRenderPassId = this.passId;
    this.listReceivers({ data: scene.meshes, length: scene.meshes.length });
    const waiting = withoutPrePass(scene, () => this.receivers.splice(0).filter((mesh) => !mesh.isReady(true)));
    engine.currentRenderPassId = currentRenderPassId;
    return waiting.length === 0;
  }

  resize(width: number, height: number): void {
    this.texture.resize({ width, height });
  }

  render(meshes: MeshList, pose: CameraPose): void {
    this.pose = pose;
    this.listReceivers(meshes);
    withoutPrePass(this.runner.scene, () => this.texture.render());
    this.receivers.length = 0;
    this.runner.scene.incrementRenderId();
  }

  dispose(): void {
    this.texture.dispose();
    this.renderer.dispose();
  }

  private listReceivers({ data, length }: MeshList): void {
    const { runner, passId } = this;
    const needsOwn = runner.active.some(({ layerCount, readsMaterials }) => layerCount > 0 && readsMaterials);
    for (let i = 0; i < length; i++) {
      const mesh = data[i];
      if (mesh.infiniteDistance || !mesh.subMeshes?.length || !runner.receives(mesh)) continue;
      runner.plugin.chooseSurfaceMaterial(mesh, passId, needsOwn);
      this.receivers.push(mesh);
    }
  }

  private draw({ data, length }: SmartArray<SubMesh>): void {
    const { plugin } = this.runner;
    for (let i = 0; i < length; i++) if (plugin.drawsSurface(data[i])) data[i].render(false);
  }
}
