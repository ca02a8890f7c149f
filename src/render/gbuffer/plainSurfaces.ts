import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuTextureOf, submitPending } from "../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { cullsFronts, isFrontClockwise, isLitOnBothSides, isClipped } from "../../babylon/material/faces.js";
import { hasOwnDrawCode } from "../../babylon/meshDraws.js";
import { destroyAfterFrame, renderPassOf } from "../../babylon/webGpuFrame.js";
import { UNIFORM_USAGE } from "../../device/gpu/webgpu.js";
import { materialOf } from "../../scene/meshSource.js";
import { pack, recordOf } from "../../shader/records.js";
import type { GBufferHost } from "./gBuffer.js";
import plainSurface from "./plainSurface.wgsl";
import type { CameraPose } from "./cameraPose.js";
import { DrawGroup } from "./drawGroup.js";
import { DrawState, PlainPipelines } from "./plainPipelines.js";
import { Trail } from "./trail.js";
import { writeCountOf } from "../../babylon/vertexData.js";

/** About this many meshes share a bundle, which is recorded again when one of them enters or leaves the view. */
const GROUP_SIZE = 16;
/** Each instance is a draw here. Beyond this many, Babylon's one draw of them all is better for the GPU. */
const MAX_INSTANCES = 16;
const CAMERA = recordOf(plainSurface, "Camera");

/** Whether Babylon would draw the mesh's triangles once, where its matrix puts them. */
function isRigid(mesh: Mesh): boolean {
  return (
    !(mesh.skeleton || mesh.morphTargetManager || mesh.bakedVertexAnimationManager || mesh.hasThinInstances) &&
    !(mesh.hasLODLevels || mesh.isBlocked || mesh.isUnIndexed || mesh.renderingGroupId || hasOwnDrawCode(mesh)) &&
    mesh.instances.length <= MAX_INSTANCES
  );
}

function gpuBufferOf(vectors: VertexBuffer | null | undefined): GPUBuffer | undefined {
  const isPlain = vectors?.type === Constants.FLOAT && vectors.getSize() >= 3 && !vectors.getIsInstanced();
  return isPlain ? vectors.effectiveBuffer?.underlyingResource : undefined;
}

function drawnMaterialOf(mesh: Mesh, subMesh: SubMesh): Material | null {
  return mesh.material ? materialOf(mesh, subMesh) : mesh.getScene().defaultMaterial;
}

function stateOf(material: Material, mesh: Mesh, isMirrored: boolean): number {
  const side = isFrontClockwise(material, mesh) !== isMirrored ? DrawState.Clockwise : 0;
  if (material.backFaceCulling) return side | (cullsFronts(material) ? DrawState.CullsFront : DrawState.CullsBack);
  return side | (isLitOnBothSides(material) ? DrawState.TwoSided : 0);
}

/**
 * Draws the rigid meshes with plain materials into one G-buffer on WebGPU, from render bundles. Through Babylon,
 * even with a stand-in, each would cost most of what it costs in the picture.
 */
export class PlainSurfaces {
  private readonly scene: Scene;
  private readonly engine: WebGPUEngine;
  private readonly gpu: GPUDevice;
  private readonly uniforms: GPUBuffer;
  private readonly pipelines: PlainPipelines;
  private groups: DrawGroup[] = [];
  private bundles: GPURenderBundle[] = [];
  private readonly trail = new Trail();
  private drawnInFrame: number = -1;

  constructor(
    private readonly plugin: GBufferHost["plugin"],
    private readonly camera: Camera,
    private readonly target: RenderTargetTexture,
  ) {
    this.scene = camera.getScene();
    this.engine = this.scene.getEngine() as WebGPUEngine;
    const gpu = (this.gpu = gpuDeviceOf(this.scene)!);
    this.uniforms = gpu.createBuffer({ label: "ray tracing camera", size: 4 * CAMERA.words, usage: UNIFORM_USAGE });
    this.pipelines = new PlainPipelines(gpu, this.uniforms, gpuTextureOf(target.depthStencilTexture!)!.format);
  }

  /** False while something changes how all of a scene's meshes are drawn. */
  static canDraw(scene: Scene): boolean {
    const { isWebGPU, snapshotRendering } = scene.getEngine();
    const isSolid = !(scene.forceWireframe || scene.forcePointsCloud || isClipped(scene));
    const hasHooks = scene.customLODSelector || scene.onBeforeRenderingGroupObservable.hasObservers();
    return isWebGPU && !snapshotRendering && isSolid && !hasHooks;
  }

  /** Starts a frame's list. */
  begin(): void {
    // Buffers are written ahead of all that is not yet submitted, so an earlier draw would see this one's.
    if (this.drawnInFrame === this.engine.frameId) submitPending(this.scene);
    const wanted = 1 + Math.floor(this.scene.meshes.length / GROUP_SIZE);
    if (wanted < 2 * this.groups.length && 2 * wanted > this.groups.length) return;
    for (const group of this.groups) group.dispose();
    this.groups = Array.from({ length: wanted }, () => new DrawGroup(this.engine, this.gpu));
  }

  /** Lists a mesh, or returns false if Babylon must draw it. The answer is the same for a mesh and its instances. */
  take(receiver: AbstractMesh): boolean {
    const mesh = (receiver as InstancedMesh).sourceMesh ?? receiver;
    const { geometry, subMeshes } = mesh;
    if (!geometry || !isRigid(mesh)) return false;
    const { position, normal } = geometry.getVertexBuffers() ?? {};
    const positions = gpuBufferOf(position);
    const normals = gpuBufferOf(normal);
    const indices = geometry.getIndexBuffer();
    if (!positions || !normals || !indices) return false;
    for (const subMesh of subMeshes) {
      const material = drawnMaterialOf(mesh, subMesh);
      if (!material || material.useLogarithmicDepth || !this.plugin.isPlain(material, mesh)) return false;
    }
    if (!receiver.isVisible || !receiver.isEnabled() || !(receiver.layerMask & this.camera.layerMask)) return true;

    const world = receiver.getWorldMatrix();
    this.trail.addNumbers(world.m);
    this.trail.addNumber(writeCountOf(normal));
    const isMirrored = world.determinant() < 0;
    const depth = this.engine.useReverseDepthBuffer ? DrawState.ReverseDepth : 0;
    // Ids often go up in even steps, which a hash evens out.
    const group = this.groups[(Math.imul(receiver.uniqueId, 0x9e3779b1) >>> 8) % this.groups.length];
    for (const subMesh of subMeshes) {
      const state = depth | stateOf(drawnMaterialOf(mesh, subMesh)!, mesh, isMirrored);
      const draw = {
        pipeline: this.pipelines.find(state, position.effectiveByteStride, normal.effectiveByteStride),
        positions,
        positionOffset: position.effectiveByteOffset,
        normals,
        normalOffset: normal.effectiveByteOffset,
        indices: indices.underlyingResource,
        indexFormat: indices.is32Bits ? "uint32" : "uint16",
        indexStart: subMesh.indexStart,
        indexCount: subMesh.indexCount,
      } as const;
      group.add(draw, world, this.scene.floatingOriginOffset);
    }
    return true;
  }

  /** Ends the list, and returns whether it differs from the last. */
  finish(): boolean {
    this.bundles = this.groups.flatMap((group) => group.finish(this.pipelines.startBundle) ?? []);
    for (const bundle of this.bundles) this.trail.add(bundle);
    return this.trail.finish();
  }

  /** Draws the list into the pass that is open. */
  draw({ view, projection, eye }: CameraPose): void {
    const { engine, scene, bundles } = this;
    if (bundles.length === 0) return;
    const { width, height } = this.target.getSize();
    const camera = pack(CAMERA, {
      view: view.m,
      projection: projection.m,
      eye: eye.subtract(scene.floatingOriginOffset).asArray(),
      facing: scene.useRightHandedSystem ? -1 : 1,
      size: [width, height],
    });
    this.gpu.queue.writeBuffer(this.uniforms, 0, camera);
    renderPassOf(engine).executeBundles(bundles);
    this.drawnInFrame = engine.frameId;
  }

  dispose(): void {
    for (const group of this.groups) group.dispose();
    destroyAfterFrame(this.engine, this.uniforms);
  }
}
