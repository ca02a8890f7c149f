import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { SmartArray } from "@babylonjs/core/Misc/smartArray.js";
import { ObjectRenderer } from "@babylonjs/core/Rendering/objectRenderer.js";
import { withoutPrePass } from "../../babylon/cameraStep.js";
import { detailOf, keepFrozenMeshDrawn } from "../../babylon/meshDraws.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { CameraPose } from "./cameraPose.js";
import { DrawWatcher } from "./drawWatcher.js";
import { PlainSurfaces } from "./plainSurfaces.js";

/** The first `length` of `data`, as in a SmartArray. */
export interface MeshList {
  readonly data: readonly AbstractMesh[];
  readonly length: number;
}

/** What a G-buffer needs to know of the effects and of the scene's materials. */
export interface GBufferHost {
  readonly scene: Scene;
  readonly rt: { readonly model: SceneModel };
  /** False if no effect reads normal maps or roughness, which makes it much quicker to draw. */
  readonly needsOwnMaterials: boolean;
  readonly plugin: {
    isPlain(material: Material, mesh: AbstractMesh): boolean;
    chooseSurfaceMaterial(mesh: AbstractMesh, passId: number, needsOwn: boolean): void;
    drawsSurface(subMesh: SubMesh): boolean;
  };
  receives(mesh: AbstractMesh): boolean;
}

const NAME = "ray tracing surfaces";

/**
 * The nearest receiver at each pixel: depth, normals and roughness in one float texture. The meshes' own materials draw
 * it, with another output, so that it has their cut-outs, clip planes and normal maps. Where those do not matter a
 * stand-in does, or `PlainSurfaces`.
 */
export class GBuffer {
  readonly texture: RenderTargetTexture;
  private readonly renderer: ObjectRenderer;
  private readonly receivers: AbstractMesh[] = [];
  private readonly watcher = new DrawWatcher();
  private readonly changes: ChangeCursor;
  private pose: CameraPose | null = null;
  private plain: PlainSurfaces | null = null;

  constructor(
    private readonly host: GBufferHost,
    private readonly camera: Camera,
  ) {
    const { scene } = host;
    this.changes = new ChangeCursor(host.rt.model.changes, Change.Placement);
    const renderer = (this.renderer = new ObjectRenderer(NAME, scene));
    renderer.activeCamera = camera;
    renderer.renderParticles = renderer.enableOutlineRendering = false;
    renderer.forceLayerMaskCheck = true;
    renderer.getCustomRenderList = () => this.receivers;
    renderer.customIsReadyFunction = (mesh) => mesh.isReady(false);
    renderer.customRenderFunction = (opaque, alphaTested, blended) => {
      for (const subMeshes of [opaque, alphaTested, blended]) this.drawSubMeshes(subMeshes);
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
    // After the texture's own observer, which clears it.
    renderer.onBeforeRenderingManagerRenderObservable.add(() => this.plain?.draw(this.pose!));
  }

  get passId(): number {
    return this.renderer.renderPassId;
  }

  /** Starts to compile the receivers' shaders, and says whether they are done. */
  isReady(): boolean {
    const { scene } = this.host;
    const engine = scene.getEngine();
    const { currentRenderPassId } = engine;
    engine.currentRenderPassId = this.passId;
    const receivers = scene.meshes.filter((mesh) => this.isReceiver(mesh));
    for (const mesh of receivers)
      this.host.plugin.chooseSurfaceMaterial(mesh, this.passId, this.host.needsOwnMaterials);
    const waiting = withoutPrePass(scene, () => receivers.filter((mesh) => !mesh.isReady(true)));
    engine.currentRenderPassId = currentRenderPassId;
    return waiting.length === 0;
  }

  resize(width: number, height: number): void {
    this.texture.resize({ width, height });
    this.watcher.touch();
  }

  /** Lists this frame's receivers. Returns whether they may be drawn otherwise than the last list, by the same camera. */
  list({ data, length }: MeshList): boolean {
    const { host, watcher, changes, camera, passId } = this;
    const { scene, plugin, needsOwnMaterials } = host;
    if (needsOwnMaterials || !PlainSurfaces.canDraw(scene)) this.dropPlain();
    else (this.plain ??= new PlainSurfaces(plugin, camera, this.texture)).begin();
    if (changes.hasChanges) watcher.touch();
    changes.skip();
    watcher.addScene(scene);
    watcher.add(needsOwnMaterials);
    this.receivers.length = 0;
    for (let i = 0; i < length; i++) {
      const mesh = data[i];
      if (!this.isReceiver(mesh) || this.plain?.take(mesh)) continue;
      plugin.chooseSurfaceMaterial(mesh, passId, needsOwnMaterials);
      this.receivers.push(mesh);
      this.watch(mesh);
    }
    if (this.plain?.finish()) watcher.touch();
    return watcher.finish();
  }

  /** Draws what was listed last. */
  draw(pose: CameraPose): void {
    const { scene } = this.host;
    this.pose = pose;
    withoutPrePass(scene, () => this.texture.render());
    scene.incrementRenderId();
  }

  dispose(): void {
    this.dropPlain();
    this.texture.dispose();
    this.renderer.dispose();
  }

  private dropPlain(): void {
    this.plain?.dispose();
    this.plain = null;
  }

  private isReceiver(mesh: AbstractMesh): boolean {
    return !mesh.infiniteDistance && !!mesh.subMeshes?.length && this.host.receives(mesh);
  }

  private watch(receiver: AbstractMesh): void {
    const { watcher, camera } = this;
    const isShown = receiver.isVisible && receiver.isEnabled() && receiver.layerMask & camera.layerMask;
    const mesh = isShown && !receiver.isBlocked ? detailOf(receiver, camera) : null;
    if (!mesh?.subMeshes) return;
    watcher.addMesh(receiver, mesh);
    // A mirrored instance is drawn alone, with submeshes of its own.
    const isAlone = receiver.getWorldMatrix().determinant() < 0 !== mesh.getWorldMatrix().determinant() < 0;
    for (const subMesh of (isAlone && receiver.isAnInstance ? receiver : mesh).subMeshes) {
      if (this.host.plugin.drawsSurface(subMesh)) watcher.addSubMesh(subMesh, this.passId);
    }
  }

  private drawSubMeshes({ data, length }: SmartArray<SubMesh>): void {
    const { plugin } = this.host;
    for (let i = 0; i < length; i++) {
      if (!plugin.drawsSurface(data[i])) continue;
      keepFrozenMeshDrawn(data[i].getRenderingMesh());
      data[i].render(false);
    }
  }
}
