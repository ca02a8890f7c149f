import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { createFixedCamera, outsideFrame, renderingManagerOf } from "../../../babylon/offscreenPass.js";
import { runInSliceAsync } from "../../../device/cpu/slices.js";
import type { Compositor } from "../compositor.js";
import { Overlay } from "../overlay.js";
import type { Shot } from "../shot.js";

/** Lines are antialiased up to 4K. Beyond it the samples would take gigabytes. */
const MAX_MULTISAMPLED_PIXELS = 2 ** 23;
/** Read back and encoded at a time. */
const BAND_PIXELS = 2 ** 18;

/** Turns premultiplied rows that start at the bottom into straight ones that start at the top. */
function straighten(band: Uint8Array, width: number, isTransparent: boolean): Uint8Array {
  const pixels = new Uint8Array(band.length);
  for (let row = 0; row < band.length; row += 4 * width) {
    for (let from = row, to = band.length - row - 4 * width; from < row + 4 * width; from += 4, to += 4) {
      // A glow adds light with no alpha.
      const alpha = isTransparent ? Math.max(band[from], band[from + 1], band[from + 2], band[from + 3]) : 255;
      for (let k = 0; k < 3; k++) pixels[to + k] = (band[from + k] * 255) / alpha + 0.5;
      pixels[to + 3] = alpha;
    }
  }
  return pixels;
}

/** Draws a traced still with all that rays do not see, as the screen would. It is one pass, so it shows one moment. */
export class StillCanvas {
  private readonly camera: Camera;
  private readonly target: RenderTargetTexture;
  /** For a scene whose materials leave image processing to a post-process. */
  private readonly toning: { overlay: Overlay; target: RenderTargetTexture } | null = null;

  constructor(
    private readonly scene: Scene,
    private readonly shot: Shot,
    private readonly isTransparent: boolean,
  ) {
    const size = { width: shot.width, height: shot.height };
    const { applyByPostProcess, isEnabled } = scene.imageProcessingConfiguration;
    const isLinear = applyByPostProcess && isEnabled;
    const { r, g, b } = scene.clearColor;
    this.camera = createFixedCamera(scene, shot);
    this.target = Object.assign(
      new RenderTargetTexture("ray tracing still", size, scene, {
        type: isLinear ? Constants.TEXTURETYPE_HALF_FLOAT : Constants.TEXTURETYPE_UNSIGNED_BYTE,
        samples: size.width * size.height <= MAX_MULTISAMPLED_PIXELS ? 4 : 1,
        generateStencilBuffer: true,
        enableClusteredLights: true,
      }),
      { activeCamera: this.camera, renderSprites: true, forceLayerMaskCheck: true, noPrePassRenderer: true },
    );
    this.target.renderListPredicate = () => true;
    this.target.clearColor = isTransparent ? new Color4(0, 0, 0, 0) : new Color4(r, g, b, 1);
    if (!isLinear) return;
    const toned = new RenderTargetTexture("ray tracing toned still", size, scene, { generateDepthBuffer: false });
    this.toning = { overlay: new Overlay(scene, true), target: toned };
  }

  isReady(): boolean {
    return outsideFrame(this.scene, () => this.target.isReadyForRendering());
  }

  async prepareAsync(): Promise<void> {
    await this.toning?.overlay.prepareAsync();
  }

  draw(compositor: Compositor, picture: BaseTexture): void {
    const { scene, target, toning, isTransparent } = this;
    const engine = scene.getEngine();
    // Layers in front are the app's own controls.
    const layers = (scene.layers ?? []).filter(
      (layer) => layer.isBackground && !layer.renderOnlyInRenderTargetTextures && !isTransparent,
    );
    for (const layer of layers) layer.renderTargetTextures.push(target);
    outsideFrame(scene, () => {
      compositor.showOnce(renderingManagerOf(target), picture, !isTransparent);
      target.render();
      if (!toning) return;
      engine.bindFramebuffer(toning.target.renderTarget!, 0, undefined, undefined, true);
      toning.overlay.draw(target);
      engine.unBindFramebuffer(toning.target.renderTarget!);
    });
    for (const layer of layers) layer.renderTargetTextures.pop();
  }

  /** RGBA bytes with straight alpha, some rows at a time, from the top down. `check` may throw to end it. */
  async *readAsync(check: () => void): AsyncGenerator<Uint8Array> {
    const { width, height } = this.shot;
    const source = this.toning?.target ?? this.target;
    const bandRows = Math.ceil(BAND_PIXELS / width);
    for (let top = height; top > 0; top -= bandRows) {
      check();
      const rows = Math.min(bandRows, top);
      const band = (await source.readPixels(0, 0, null, true, false, 0, top - rows, width, rows)) as Uint8Array;
      yield await runInSliceAsync(() => straighten(band.subarray(0, 4 * width * rows), width, this.isTransparent));
    }
  }

  dispose(): void {
    for (const part of [this.target, this.camera, this.toning?.overlay, this.toning?.target]) part?.dispose();
  }
}
