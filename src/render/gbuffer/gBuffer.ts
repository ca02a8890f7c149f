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
import { keepFrozenMeshDrawn } from "../../babylon/meshDraws.js";
import type { CameraPose } from "./cameraPose.js";
import { PlainSurfaces } from "./plainSurfaces.js";

/** The first `length` of `data`, as in a SmartArray. */
export interface MeshList {
  readonly data: readonly AbstractMesh[];
  readonly length: number;
}

/** What a G-buffer needs to know of the effects and of the scene's materials. */
export interface GBufferHost {
  readonly scene: Scene;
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
  private pose: CameraPose | null = null;
  private plain: PlainSurfaces | null = null;

  constructor(
    private readonly host: GBufferHost,
    private readonly camera: Camera,
  ) {
    const { scene } = host;
    const renderer = (this.renderer = new ObjectRenderer(NAME, scene));
    renderer.activeCamera = camera;
    renderer.renderParticles = renderer.enableOutlineRendering = false;
    renderer.forceLayerMaskCheck = true;
    renderer.getCustomRenderList = () => this.receivers;
    renderer.customIsReadyFunction = (mesh) => mesh.isReady(false);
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
    this.listReceivers({ data: scene.meshes, length: scene.meshes.length }, null);
    const waiting = withoutPrePass(scene, () => this.receivers.splice(0).filter((mesh) => !mesh.isReady(true)));
    engine.currentRenderPassId = currentRenderPassId;
    return waiting.length === 0;
  }

  resize(width: number, height: number): void {
    this.texture.resize({ width, height });
  }

  render(meshes: MeshList, pose: CameraPose): void {
    const { scene, plugin } = this.host;
    this.pose = pose;
    if (this.host.needsOwnMaterials || !PlainSurfaces.canDraw(scene)) this.dropPlain();
    else (this.plain ??= new PlainSurfaces(plugin, this.camera, this.texture)).begin();
    this.listReceivers(meshes, this.plain);
    withoutPrePass(scene, () => this.texture.render());
    this.receivers.length = 0;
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

  /** Those that `plain` does not take. */
  private listReceivers({ data, length }: MeshList, plain: PlainSurfaces | null): void {
    const { host, passId } = this;
    const { needsOwnMaterials } = host;
    for (let i = 0; i < length; i++) {
      const mesh = data[i];
      if (mesh.infiniteDistance || !mesh.subMeshes?.length || !host.receives(mesh) || plain?.take(mesh)) continue;
      host.plugin.chooseSurfaceMaterial(mesh, passId, needsOwnMaterials);
      this.receivers.push(mesh);
    }
  }

  private draw({ data, length }: SmartArray<SubMesh>): void {
    const { plugin } = this.host;
    for (let i = 0; i < length; i++) {
      if (!plugin.drawsSurface(data[i])) continue;
      keepFrozenMeshDrawn(data[i].getRenderingMesh());
      data[i].render(false);
    }
  }
}
