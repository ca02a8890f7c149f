import { Constants } from "@babylonjs/core/Engines/constants.js";
import { EffectRenderer, EffectWrapper } from "@babylonjs/core/Materials/effectRenderer.pure.js";
import type { IImageProcessingConfigurationDefines } from "@babylonjs/core/Materials/imageProcessingConfiguration.defines.js";
import { ImageProcessingConfiguration } from "@babylonjs/core/Materials/imageProcessingConfiguration.pure.js";
import { MaterialDefines } from "@babylonjs/core/Materials/materialDefines.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import "@babylonjs/core/ShadersWGSL/imageProcessing.fragment.js";
import "@babylonjs/core/ShadersWGSL/postprocess.vertex.js";
import { sourceOf } from "../../shader/module.js";
import overlay from "./overlay.wgsl";

/** Blends a linear picture over what the camera has drawn, toned as a material's colour would be. */
export class Overlay {
  private readonly renderer: EffectRenderer;
  private readonly defines = new MaterialDefines() as MaterialDefines & IImageProcessingConfigurationDefines;
  /** By their defines. */
  private readonly wrappers = new Map<string, EffectWrapper>();

  /** @param isPostProcess Whether it does what the scene leaves to an image processing post-process. */
  constructor(
    private readonly scene: Scene,
    private readonly isPostProcess: boolean = false,
  ) {
    this.renderer = new EffectRenderer(scene.getEngine());
  }

  async prepareAsync(): Promise<void> {
    await this.wrapper.effect.whenCompiledAsync();
  }

  draw(picture: BaseTexture): void {
    const { renderer, wrapper, scene } = this;
    const engine = scene.getEngine();
    if (!wrapper.isReady() || !scene.imageProcessingConfiguration.isReady()) return;
    const alphaMode = engine.getAlphaMode();
    renderer.saveStates();
    renderer.applyEffectWrapper(wrapper);
    engine.setState(false);
    engine.setAlphaMode(Constants.ALPHA_PREMULTIPLIED_PORTERDUFF);
    wrapper.effect.setTexture("picture", picture);
    scene.imageProcessingConfiguration.bind(wrapper.effect);
    renderer.draw();
    engine.setAlphaMode(Math.max(alphaMode, Constants.ALPHA_DISABLE));
    renderer.restoreStates();
    scene.resetCachedMaterial();
  }

  dispose(): void {
    for (const wrapper of this.wrappers.values()) wrapper.dispose();
    this.renderer.dispose();
  }

  private get wrapper(): EffectWrapper {
    const { scene, defines: values } = this;
    scene.imageProcessingConfiguration.prepareDefines(values, this.isPostProcess);
    if (this.isPostProcess) values.IMAGEPROCESSINGPOSTPROCESS = false;
    values.rebuild();
    const defines = values.toString();
    if (!this.wrappers.has(defines)) {
      const uniforms: string[] = [];
      const samplers = ["picture"];
      ImageProcessingConfiguration.PrepareUniforms(uniforms, values);
      ImageProcessingConfiguration.PrepareSamplers(samplers, values);
      const options = { name: "path tracer", fragmentShader: sourceOf(overlay), defines, uniforms, samplers };
      const wrapper = new EffectWrapper({ ...options, engine: scene.getEngine(), shaderLanguage: ShaderLanguage.WGSL });
      this.wrappers.set(defines, wrapper);
    }
    return this.wrappers.get(defines)!;
  }
}
