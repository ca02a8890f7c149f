import type { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isShadowOnly } from "./material/catcher.js";
import { isSkybox } from "./material/faces.js";
import { kindOf } from "./material/kind.js";

/** The parts of a backdrop that are of about one colour. */
export enum PlainParts {
  Sky = 1,
  Ground = 2,
}

/** What the screen shows where rays meet nothing. */
export interface Backdrop {
  /** `PlainParts`. What is not plain is taken to be the environment. */
  readonly parts: number;
  /** Theirs, in linear light. */
  readonly color: number[];
}

export function backdropOf({ clearColor, imageProcessingConfiguration, meshes }: Scene): Backdrop {
  const { r, g, b } = imageProcessingConfiguration.applyByPostProcess ? clearColor : clearColor.toLinearSpace();
  let [parts, color] = [clearColor.a > 0 ? PlainParts.Sky : 0, [r, g, b]];
  for (const mesh of meshes) {
    const material = mesh.material as BackgroundMaterial | null;
    const isSky = mesh.infiniteDistance || isSkybox(material);
    const isPainted = !!material && kindOf(material) === "catcher" && !isShadowOnly(material) && !material.shadowOnly;
    if (!(isSky || isPainted) || !mesh.isVisible || !mesh.isEnabled()) continue;
    // The skybox of `createDefaultEnvironment` takes only its shades from its texture.
    const isPlain = isPainted && !(isSky && material.reflectionTexture && material.useRGBColor);
    const part = isSky ? PlainParts.Sky : PlainParts.Ground;
    if (isPlain) [parts, color] = [parts | part, material.useRGBColor ? [1, 1, 1] : material.primaryColor.asArray()];
    else parts &= ~part;
  }
  return { parts, color };
}
