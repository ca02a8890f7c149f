import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { ISceneSerializableComponent } from "@babylonjs/core/sceneComponent.js";

/** What `SceneSerializer` and `AssetContainer` call on a scene's components. */
export type Serializer = Pick<ISceneSerializableComponent, "serialize" | "addFromContainer" | "removeFromContainer">;

/** Returns a function that removes the hooks. */
export function addSerializer(scene: Scene, hooks: Partial<Serializer>): () => void {
  const serializer: Serializer = { serialize() {}, addFromContainer() {}, removeFromContainer() {}, ...hooks };
  const lists = scene as unknown as { _serializableComponents: Serializer[] };
  // New arrays, because Babylon may be looping over the old one.
  lists._serializableComponents = [...lists._serializableComponents, serializer];
  return () => (lists._serializableComponents = lists._serializableComponents.filter((other) => other !== serializer));
}
