import type { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import { LightConstants } from "@babylonjs/core/Lights/lightConstants.js";

export function isContainer(light: Light): light is ClusteredLightContainer {
  return light.getTypeID() === LightConstants.LIGHTTYPEID_CLUSTERED_CONTAINER;
}

/** The container that holds a light, if any does. */
export function containerOf(light: Light): ClusteredLightContainer | null {
  return light._clusteredContainer as ClusteredLightContainer | null;
}
