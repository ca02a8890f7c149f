import type { Scene } from "@babylonjs/core/scene.pure.js";

/** The scene's fog, as `RtTables` holds it. */
export class Fog {
  fog = [0, 0, 0, 0];
  fogColor = [0, 0, 0];

  /** Returns whether it has changed. */
  update({ fogEnabled, fogMode, fogStart, fogEnd, fogDensity, fogColor }: Scene): boolean {
    const before = [this.fog, this.fogColor].join();
    const isOn = fogEnabled && fogMode !== 0;
    this.fog = isOn ? [fogMode, fogStart, fogEnd, fogDensity] : [0, 0, 0, 0];
    this.fogColor = isOn ? fogColor.toLinearSpace().asArray() : [0, 0, 0];
    return [this.fog, this.fogColor].join() !== before;
  }
}
