import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { gpuTextureOf, submitPending } from "../../../babylon/gpuTextures.js";
import { keepInOrder } from "../../../babylon/rayQueryBinding.js";
import { destroyAfterFrame, ForeignResources } from "../../../babylon/webGpuFrame.js";
import { BINDING_ALIGNMENT, roundUp, UNIFORM_USAGE } from "../../../device/gpu/webgpu.js";
import type { RayTracing } from "../../../runtime/rayTracing.js";
import type { Backend, OwnImage } from "../backend.js";
import type { MaterialCode } from "../../composite/materialCode.js";
import { SceneBinding } from "../../scene/sceneBinding.js";
import type { SceneTables } from "../../scene/sceneTables.js";
import { MaterialTranslations } from "../../composite/materialTranslation.js";
import { ScreenKernel } from "./screenKernel.js";

/** Writes take effect before the frame's passes run, so each pass gets bytes of its own. This holds 4,096 of them. */
const UNIFORM_RING_BYTES = 2 ** 20;
/** `TEXTURE_BINDING | STORAGE_BINDING`. */
const TEXTURE_USAGE = 0x0c;

/** Effects on a WebGPU engine. */
export class WebGpuBackend implements Backend {
  readonly language = "wgsl";
  readonly binding: SceneBinding;
  readonly engine: WebGPUEngine;
  readonly gpu: GPUDevice;
  private readonly ring: GPUBuffer;
  private readonly translations = new MaterialTranslations();
  private isOnCpu: boolean = false;
  private ringOffset: number = 0;
  private inline: { source: string; code: MaterialCode } | null = null;
  private foreign: { source: object; resources: ForeignResources } | null = null;

  constructor(private readonly rt: RayTracing) {
    this.engine = rt.scene.getEngine() as WebGPUEngine;
    this.binding = SceneBinding.acquire(rt);
    this.gpu = this.binding.gpu;
    this.ring = this.gpu.createBuffer({
      label: "ray tracing uniforms",
      size: UNIFORM_RING_BYTES,
      usage: UNIFORM_USAGE,
    });
  }

  get tables(): SceneTables {
    return this.binding.tables;
  }

  get code(): string {
    return this.binding.code;
  }

  get anchor(): readonly number[] {
    return this.binding.anchor;
  }

  get inlineCode(): MaterialCode {
    const source = this.binding.declarations;
    if (source !== this.inline?.source) {
      // A material has few textures and uniform buffers to spare, so the header is bound as storage.
      const declarations = source
        .replace(/^var(<uniform>)? (rtSkyMap|rtSkyIrradianceMap|rtScene):.*$/gm, "")
        .replace("var<uniform> rtTables", "var<storage, read> rtTables")
        .replace("rtScene.address.xy", "rtTables.tlas");
      this.inline = { source, code: { declarations, samplers: ["rtAtlas"] } };
    }
    return this.inline.code;
  }

  prepareAsync(): Promise<void> {
    return this.binding.prepareAsync();
  }

  update(): boolean {
    // While workers build a new mesh's tree, those that were uploaded before still serve.
    if (!this.binding.update()) return this.isOnCpu;
    this.isOnCpu = this.rt.backend === "cpu";
    const device = this.rt.batches.gpu?.device;
    if (device) keepInOrder(this.engine, device);
    return true;
  }

  createKernel(name: string, source: () => string): ScreenKernel {
    return new ScreenKernel(this, name, source);
  }

  createImage(name: string, width: number, height: number, format: GPUTextureFormat): OwnImage {
    const label = `ray tracing ${name}`;
    const texture = this.gpu.createTexture({ label, size: [width, height], format, usage: TEXTURE_USAGE });
    return { view: texture.createView(), dispose: () => destroyAfterFrame(this.engine, texture) };
  }

  imageOf(texture: BaseTexture, layer: number = 0): GPUTextureView {
    const part = { dimension: "2d", baseArrayLayer: layer, arrayLayerCount: 1 } as const;
    return gpuTextureOf(texture.getInternalTexture()!)!.createView(part);
  }

  inGlsl(code: MaterialCode): MaterialCode {
    return this.translations.find(code);
  }

  bindInline(effect: Effect): void {
    const source = this.binding.resources;
    if (source !== this.foreign?.source) {
      const { rtSkyMap, rtScene, rtAtlasSampler, ...used } = source;
      this.foreign = { source, resources: new ForeignResources(this.engine, used as Record<string, GPUBuffer>) };
    }
    this.foreign.resources.bind(effect);
  }

  upload(data: ArrayBufferView<ArrayBuffer>): GPUBufferBinding {
    const size = roundUp(data.byteLength, BINDING_ALIGNMENT);
    const offset = this.ringOffset + size > UNIFORM_RING_BYTES ? 0 : this.ringOffset;
    this.ringOffset = offset + size;
    this.gpu.queue.writeBuffer(this.ring, offset, data);
    return { buffer: this.ring, offset, size };
  }

  dispose(): void {
    submitPending(this.rt.scene);
    this.ring.destroy();
    this.binding.release();
  }
}
