import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import { ComputeShader } from "@babylonjs/core/Compute/computeShader.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { Layer } from "@babylonjs/core/Layers/layer.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Texture } from "@babylonjs/core/Materials/Textures/texture.js";
import { UniformBuffer } from "@babylonjs/core/Materials/uniformBuffer.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { shadingCode } from "./lighting.js";
import { createRayCounter } from "./rayCounter.js";
import kernel from "./tracedLayer.wgsl?raw";

const MAX_PIXELS = 1920 * 1080;
const WORKGROUP_SIZE = 8;
const OWN_BINDINGS = ["view", "picture", "sums", "rayTotal"];

/** A picture over the scene, whose every pixel a compute shader traces and averages over frames. */
export class TracedLayer {
  readonly shader: ComputeShader;
  /** How many samples each pixel holds. Set it to 0 when the scene changes; a camera move does so by itself. */
  samples = 0;
  /** Pixels left of this fraction of the width stay clear. */
  left = 0;

  private readonly engine: WebGPUEngine;
  private readonly layer: Layer;
  private readonly view: UniformBuffer;
  private readonly countRays: () => void;
  private readonly worldToClip = Matrix.Zero();
  private sums?: StorageBuffer;

  /** `code` defines `fn radiance(ray: RayDescriptor) -> vec3f`, and declares `bindings`, in order, in group 1. */
  constructor(
    private readonly scene: Scene,
    code: string,
    bindings: string[] = [],
  ) {
    const engine = (this.engine = scene.getEngine() as WebGPUEngine);
    const bindingsMapping = Object.fromEntries(
      [OWN_BINDINGS, bindings].flatMap((names, group) => names.map((name, binding) => [name, { group, binding }])),
    );
    const computeSource = `#include<rayQuery>\n${shadingCode}${code}${kernel}`;
    this.shader = new ComputeShader("trace", engine, { computeSource }, { bindingsMapping });
    this.layer = new Layer("traced", null, scene, false);
    this.view = new UniformBuffer(engine);
    this.view.addUniform("clipToWorld", 16);
    this.view.addUniform("eye", 4);
    this.view.addUniform("progress", 4);
    this.shader.setUniformBuffer("view", this.view);
    const counter = createRayCounter(engine);
    this.countRays = counter.read;
    this.shader.setStorageBuffer("rayTotal", counter.buffer);
    this.resize();
    engine.onResizeObservable.add(() => this.resize());
  }

  /** Adds `count` samples to each pixel, unless it holds `limit` already. Call it once a frame. */
  trace(count: number, limit = Infinity): void {
    const camera = this.scene.activeCamera!;
    const worldToClip = camera.getViewMatrix().multiply(camera.getProjectionMatrix());
    if (!worldToClip.equals(this.worldToClip)) this.samples = 0;
    this.worldToClip.copyFrom(worldToClip);
    if (this.samples >= limit) return;
    const { x, y, z } = camera.globalPosition;
    this.view.updateMatrix("clipToWorld", worldToClip.invert());
    this.view.updateFloat4("eye", x, y, z, this.left);
    this.view.updateUInt4("progress", this.samples, count, 0, 0);
    this.view.update();
    const { width, height } = this.layer.texture!.getSize();
    if (!this.shader.dispatch(Math.ceil(width / WORKGROUP_SIZE), Math.ceil(height / WORKGROUP_SIZE))) return;
    this.samples += count;
    this.countRays();
  }

  private resize(): void {
    const scale = Math.min(1, Math.sqrt(MAX_PIXELS / (this.engine.getRenderWidth() * this.engine.getRenderHeight())));
    const width = Math.ceil(this.engine.getRenderWidth() * scale);
    const height = Math.ceil(this.engine.getRenderHeight() * scale);
    this.layer.texture?.dispose();
    this.sums?.dispose();
    const picture = RawTexture.CreateRGBAStorageTexture(
      null,
      width,
      height,
      this.scene,
      false,
      false,
      Texture.BILINEAR_SAMPLINGMODE,
    );
    picture.wrapU = picture.wrapV = Texture.CLAMP_ADDRESSMODE;
    this.layer.texture = picture;
    this.sums = new StorageBuffer(this.engine, width * height * 16);
    this.shader.setStorageTexture("picture", picture);
    this.shader.setStorageBuffer("sums", this.sums);
    this.samples = 0;
  }
}
