import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { SmartArray } from "@babylonjs/core/Misc/smartArray.js";
import { ObjectRenderer } from "@babylonjs/core/Rendering/objectRenderer.js";
import { renderUnderSameId, withoutPrePass } from "../../babylon/cameraStep.js";
import { detailOf, isMirrored, keepFrozenMeshDrawn } from "../../babylon/meshDraws.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import { sourceMeshOf } from "../../scene/meshSource.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { CameraPose } from "./cameraPose.js";
import { DrawWatcher, hasUnseenPose } from "./drawWatcher.js";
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
  /** False if no effect reads normal maps or roughness, so that fewer meshes need their own materials. */
  readonly needsOwnMaterials: boolean;
  readonly plugin: {
    readonly compiler: { waitFor(effect: Effect): void };
    takesEffects(material: Material): boolean;
    drawsSurface(subMesh: SubMesh): boolean;
  };
  receives(mesh: AbstractMesh): boolean;
}

const NAME = "ray tracing surfaces";

/**
 * The nearest receiver at each pixel: depth, normals and roughness in one float texture. `PlainSurfaces` draws most
 * meshes. The rest are drawn by their own materials, with another output.
 */
export class GBuffer {
  readonly texture: RenderTargetTexture;
  private readonly renderer: ObjectRenderer;
  private readonly receivers: AbstractMesh[] = [];
  private readonly watcher = new DrawWatcher();
  private readonly changes: ChangeCursor;
  /** Whether any of them has instances, or the scene has not activated them. */
  private needsRenderId: boolean = false;
  private pose: CameraPose | null = null;
  private plain: PlainSurfaces | null = null;

  constructor(
    private readonly host: GBufferHost,
    private readonly camera: Camera,
  ) {
    const { scene } = host;
    // Matrices are compared by value, since Babylon computes those of skyboxes and billboards in every frame.
    this.changes = new ChangeCursor(host.rt.model.changes, Change.Contents);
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
    renderer.onBeforeRenderingManagerRenderObservable.add(() => this.plain?.draw(this.pose!, texture, false));
  }

  get passId(): number {
    return this.renderer.renderPassId;
  }

  /** Starts to compile the receivers' shaders, and says whether they are done. */
  isReady(): boolean {
    const { scene } = this.host;
    const engine = scene.getEngine();
    const { currentRenderPassId } = engine;
    const plain = this.choosePlain();
    plain?.startRound();
    const isWaiting = (mesh: AbstractMesh): boolean =>
      this.isReceiver(mesh) && !(plain?.prepare(sourceMeshOf(mesh)) ?? mesh.isReady(true));
    engine.currentRenderPassId = this.passId;
    const waiting = withoutPrePass(scene, () => scene.meshes.filter(isWaiting));
    engine.currentRenderPassId = currentRenderPassId;
    return waiting.length === 0;
  }

  resize(width: number, height: number): void {
    this.texture.resize({ width, height });
    this.watcher.touch();
  }

  /** Lists this frame's receivers. Returns whether they may be drawn otherwise than the last list, by the same camera. */
  list(meshes: MeshList): boolean {
    const { data, length } = meshes;
    const { host, watcher, changes, camera } = this;
    const { scene } = host;
    const { layerMask } = camera;
    const choosesDetail = !!(scene.customLODSelector as unknown);
    const isPlainlyCulled = meshes === scene.getActiveMeshes() && !choosesDetail;
    const plain = this.choosePlain();
    plain?.begin(meshes);
    if (changes.hasChanges) watcher.touch();
    changes.skip();
    watcher.addScene(scene);
    this.receivers.length = 0;
    this.needsRenderId = !isPlainlyCulled;
    for (let i = 0; i < length; i++) {
      const receiver = data[i];
      if (plain?.takeAgain(i, receiver, isPlainlyCulled)) continue;
      const isShown = receiver.isVisible && receiver.layerMask & layerMask && receiver.isEnabled();
      if (!isShown || receiver.isBlocked || !this.isReceiver(receiver)) continue;
      const source = sourceMeshOf(receiver);
      const mesh = source.hasLODLevels || choosesDetail ? detailOf(receiver, camera) : source;
      if (mesh?.subMeshes && !plain?.take(i, receiver, sourceMeshOf(mesh))) this.listOwn(receiver, sourceMeshOf(mesh));
    }
    plain?.finish(this.texture);
    watcher.add(plain);
    watcher.addNumber(plain?.version ?? 0);
    return watcher.finish();
  }

  /** Draws what was listed last. */
  draw(pose: CameraPose): void {
    const { plain, texture } = this;
    const { scene } = this.host;
    plain?.submitEarlierDraw();
    if (plain && this.receivers.length === 0) return plain.draw(pose, texture, true);
    this.pose = pose;
    if (!this.needsRenderId) return withoutPrePass(scene, () => renderUnderSameId(texture));
    withoutPrePass(scene, () => texture.render());
    scene.incrementRenderId();
  }

  dispose(): void {
    this.dropPlain();
    this.texture.dispose();
    this.renderer.dispose();
  }

  private choosePlain(): PlainSurfaces | null {
    if (PlainSurfaces.canDraw(this.host.scene)) this.plain ??= PlainSurfaces.of(this.host, this.camera);
    else this.dropPlain();
    return this.plain;
  }

  private dropPlain(): void {
    this.plain?.release();
    this.plain = null;
  }

  private isReceiver(mesh: AbstractMesh): boolean {
    return !mesh.infiniteDistance && !!mesh.subMeshes?.length && this.host.receives(mesh);
  }

  /** For a receiver that its own material must draw, if any does. */
  private listOwn(receiver: AbstractMesh, mesh: Mesh): void {
    const { watcher } = this;
    // A mirrored instance is drawn alone, with submeshes of its own.
    const { subMeshes } = receiver.isAnInstance && isMirrored(receiver) !== isMirrored(mesh) ? receiver : mesh;
    const drawn = subMeshes.filter((subMesh) => this.host.plugin.drawsSurface(subMesh));
    if (drawn.length === 0) return;
    this.receivers.push(receiver);
    this.needsRenderId ||= receiver !== mesh || mesh.hasInstances;
    if (hasUnseenPose(this.host.rt.model, mesh)) watcher.touch();
    watcher.addMesh(receiver, mesh);
    for (const subMesh of drawn) watcher.addSubMesh(subMesh, this.passId);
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
