import type { Light } from "@babylonjs/core/Lights/light.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

/** Up to so many lights, all count as shining. */
const FEW_LIGHTS = 12;
const DEFAULT_SLOTS = 4;
/** Among more, the meshes are gone through again after so many frames, or when lights or meshes come or go. */
const PERIOD = 30;

/** The lights that some material has a slot for. Each shadow costs a pass, which would be wasted on the others. */
export class ShiningLights {
  private lights = new Set<Light>();
  private key: string = "";

  constructor(private readonly scene: Scene) {}

  read(): ReadonlySet<Light> {
    const { lights, meshes } = this.scene;
    if (lights.length <= FEW_LIGHTS) return new Set(lights);
    const key = `${lights.length} ${meshes.length} ${Math.floor(this.scene.getFrameId() / PERIOD)}`;
    if (key === this.key) return this.lights;
    this.key = key;
    // A light that has had a slot keeps its shadow, since each change compiles shaders.
    const known = lights.filter((light) => this.lights.has(light));
    const inSlots = meshes.flatMap(({ lightSources, material }) => {
      const parts = ((material as MultiMaterial | null)?.subMaterials ?? [material]) as (StandardMaterial | null)[];
      return lightSources.slice(0, Math.max(0, ...parts.map((part) => part?.maxSimultaneousLights ?? DEFAULT_SLOTS)));
    });
    return (this.lights = new Set([...known, ...inSlots]));
  }
}
