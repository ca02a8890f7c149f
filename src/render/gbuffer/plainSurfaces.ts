import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { isClipped } from "../../babylon/material/faces.js";
import { isReplayed } from "../../babylon/materialShaders.js";
import { isMirrored } from "../../babylon/meshDraws.js";
import { pack, recordOf } from "../../shader/records.js";
import type { CameraPose } from "./cameraPose.js";
import { hasUnseenPose } from "./drawWatcher.js";
import type { GBufferHost, MeshList } from "./gBuffer.js";
import { Batch, type Painter } from "./plainBatch.js";
import { BundlePainter } from "./plainBundles.js";
import { GlPainter } from "./plainGl.js";
import { Look } from "./plainLook.js";
import { ListMemory } from "./plainMemory.js";
import { PlainMesh, type LookSource } from "./plainMesh.js";
import { sortFrontToBack } from "./plainOrder.js";
import { Places } from "./plainPlaces.js";
import plainSurface from "./plainSurface.wgsl";

const CAMERA = recordOf(plainSurface, "Camera");
/** What has not been listed for this many lists is freed. */
const IDLE_ROUNDS = 1024;
const byCamera = new WeakMap<Camera, PlainSurfaces>();

class Entry extends PlainMesh {
  round: number = -1;
  /** Whether all its instances are drawn alike, so that what was found out about them holds. */
  isUniform: boolean = false;
  upright: Batch | null = null;
  mirrored: Batch | null = null;
}

/**
 * Draws a camera's meshes into a G-buffer without their materials. Through Babylon, each would cost most of what it
 * costs in the picture, and would need a second shader.
 */
export class PlainSurfaces implements LookSource {
  /** Changes when a list would be drawn otherwise than the one before. */
  version: number = 0;
  private readonly scene: Scene;
  private readonly painter: Painter;
  private readonly places: Places;
  private readonly memory: ListMemory;
  private readonly entries = new Map<AbstractMesh, Entry>();
  private readonly looks = new Map<Material, Look>();
  private readonly listed: Batch[] = [];
  /** The number of instances that each of them had in the list before. */
  private readonly counts: number[] = [];
  private listedCount: number = 0;
  private round: number = 0;
  private isDetailed: boolean = false;
  private isReversed: boolean = false;
  private drawnInFrame: number = -1;
  private users: number = 0;
  private readonly observers: { remove(isDeferred: true): void }[];

  private constructor(
    private readonly host: GBufferHost,
    private readonly camera: Camera,
  ) {
    const scene = (this.scene = host.scene);
    this.memory = new ListMemory(host.rt.model);
    this.places = new Places(scene);
    this.painter = scene.getEngine().isWebGPU
      ? new BundlePainter(scene)
      : new GlPainter(scene.getEngine(), host.plugin.compiler);
    this.observers = [
      scene.onMeshRemovedObservable.add((mesh) => this.dropMesh(mesh)),
      scene.onMaterialRemovedObservable.add((material) => this.dropLook(material)),
    ];
  }

  /** A camera's G-buffers share one. Each must `release` it. */
  static of(host: GBufferHost, camera: Camera): PlainSurfaces {
    let surfaces = byCamera.get(camera);
    if (surfaces?.host !== host) byCamera.set(camera, (surfaces = new PlainSurfaces(host, camera)));
    surfaces.users++;
    return surfaces;
  }

  /** False while something changes how all of a scene's meshes are drawn. */
  static canDraw(scene: Scene): boolean {
    const isSolid = !(scene.forceWireframe || scene.forcePointsCloud || isClipped(scene));
    return isSolid && !isReplayed(scene) && !scene.onBeforeRenderingGroupObservable.hasObservers();
  }

  /** Starts a list. */
  begin(meshes: MeshList): void {
    const { useReverseDepthBuffer } = this.scene.getEngine();
    this.submitEarlierDraw();
    if (useReverseDepthBuffer !== this.isReversed) this.dropIdle(Infinity);
    else if (this.round % IDLE_ROUNDS === 0) this.dropIdle(this.round - IDLE_ROUNDS);
    this.isReversed = useReverseDepthBuffer;
    this.listedCount = 0;
    this.memory.recall(meshes);
    // The scene's own offset is of the active camera, which a frame graph has not set yet.
    this.places.begin(this.scene.floatingOriginMode ? this.camera.globalPosition : Vector3.Zero());
    this.startRound();
  }

  /** Has meshes and materials read again. */
  startRound(): void {
    this.round++;
    this.isDetailed = this.host.needsOwnMaterials;
  }

  /** Starts to compile the mesh's shaders, and says whether they are done. Null if Babylon must draw it. */
  prepare(mesh: Mesh): boolean | null {
    const { isPlain, parts } = this.entryOf(mesh);
    return isPlain ? parts.filter((part) => !this.painter.prepare(part)).length === 0 : null;
  }

  /**
   * Lists a receiver, or returns false if Babylon must draw it. The answer is the same for all that share `mesh`.
   * @param mesh The receiver's source, or its level of detail.
   */
  take(index: number, receiver: AbstractMesh, mesh: Mesh): boolean {
    const entry = this.entryOf(mesh);
    if (entry.parts.length === 0) return entry.isPlain;
    const world = receiver.getWorldMatrix();
    const batch = isMirrored(receiver)
      ? (entry.mirrored ??= new Batch(entry, true, this.places))
      : (entry.upright ??= new Batch(entry, false, this.places));
    this.enter(batch).add(world);
    if (entry.isUniform) this.memory.keep(index, batch, world);
    return true;
  }

  /**
   * Comes first for each receiver. Lists it, and returns true, if it is as it was in the last list.
   * @param isCulled Whether the scene has found it to be visible and has computed its matrix.
   */
  takeAgain(index: number, receiver: AbstractMesh, isCulled: boolean): boolean {
    const { memory } = this;
    const batch = memory.current.batches[index];
    if (!batch) return false;
    const isKnown = isCulled && this.update(batch.source as Entry).isUniform;
    if (isKnown && batch.expects(memory.stamps[index], this.round)) this.enter(batch).count++;
    else if (isKnown && isMirrored(receiver) === batch.isMirrored) this.enter(batch).add(memory.current.worlds[index]!);
    else {
      memory.keep(index, null, null);
      return false;
    }
    return true;
  }

  /** Ends the list. */
  finish(target: RenderTargetTexture): void {
    const { listed, counts, listedCount, painter } = this;
    let isChanged = this.places.upload() || counts.length !== listedCount;
    if (listed.length !== listedCount) listed.length = listedCount;
    for (let i = 0; i < listedCount; i++) {
      const batch = listed[i];
      const { recording, count } = batch;
      if (!batch.record(painter, target) || batch.recording !== recording || counts[i] !== count) isChanged = true;
      counts[i] = count;
    }
    if (!isChanged) return;
    counts.length = listedCount;
    this.version++;
  }

  lookOf(material: Material, known?: Look): Look {
    if (known?.round === this.round) return known;
    let look = this.looks.get(material);
    if (!look) this.looks.set(material, (look = new Look(material)));
    if (look.round !== this.round && look.read(this.host.plugin.takesEffects(material), this.isDetailed)) {
      this.painter.updateLook(look);
      this.version++;
    }
    look.round = this.round;
    return look;
  }

  /** @param isAlone Whether to bind and clear the target. Otherwise Babylon has, and will draw more. */
  draw({ view, projection, eye }: CameraPose, target: RenderTargetTexture, isAlone: boolean): void {
    const { scene } = this;
    const { width, height } = target.getSize();
    const camera = pack(CAMERA, {
      view: view.m,
      projection: projection.m,
      eye: eye.subtract(this.places.origin).asArray(),
      facing: scene.useRightHandedSystem ? 1 : -1,
      size: [width, height],
      logScale: 1 / Math.log2(this.camera.maxZ + 1),
    });
    this.painter.draw(sortFrontToBack(this.listed, eye), camera, target, isAlone);
    this.drawnInFrame = scene.getEngine().frameId;
  }

  /** Buffers are written ahead of all that is not yet submitted, so an earlier draw would see the next one's. */
  submitEarlierDraw(): void {
    const { isWebGPU, frameId } = this.scene.getEngine();
    if (isWebGPU && this.drawnInFrame === frameId) submitPending(this.scene);
    this.drawnInFrame = -1;
  }

  release(): void {
    if (--this.users > 0) return;
    if (byCamera.get(this.camera) === this) byCamera.delete(this.camera);
    for (const observer of this.observers) observer.remove(true);
    this.dropIdle(Infinity);
    this.places.dispose();
    this.painter.dispose();
  }

  private enter(batch: Batch): Batch {
    if (batch.round === this.round) return batch;
    if (this.listed[this.listedCount] !== batch) this.version++;
    this.listed[this.listedCount++] = batch;
    batch.round = this.round;
    batch.count = 0;
    return batch;
  }

  private entryOf(mesh: Mesh): Entry {
    let entry = this.entries.get(mesh);
    if (!entry) this.entries.set(mesh, (entry = new Entry(mesh)));
    return this.update(entry);
  }

  private update(entry: Entry): Entry {
    if (entry.round === this.round) return entry;
    const { mesh } = entry;
    if (entry.update(this) || (entry.bones && hasUnseenPose(this.host.rt.model, mesh))) this.version++;
    entry.isUniform = entry.parts.length > 0 && !mesh.hasLODLevels && !mesh.isBlocked && this.host.receives(mesh);
    entry.round = this.round;
    return entry;
  }

  private dropIdle(before: number): void {
    for (const [mesh, { round }] of this.entries) if (round < before) this.dropMesh(mesh);
    for (const [material, { round }] of this.looks) if (round < before) this.dropLook(material);
  }

  private dropMesh(mesh: AbstractMesh): void {
    const entry = this.entries.get(mesh);
    this.memory.clear();
    if (!entry) return;
    entry.upright?.dispose();
    entry.mirrored?.dispose();
    this.entries.delete(mesh);
  }

  private dropLook(material: Material): void {
    const look = this.looks.get(material);
    if (!look) return;
    this.painter.dropLook(look);
    this.looks.delete(material);
  }
}
