import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { element, showError, showMessage, showProgress } from "./page.js";

/** Calls `onModel` with each .glb that the user drops or chooses. A bad file gets a message and changes nothing. */
export function acceptModels(scene: Scene, onModel: (model: AssetContainer) => Promise<void>): void {
  const open = async (file: File): Promise<void> => {
    showProgress(`Loading ${file.name}…`, 0.2);
    try {
      const { loadGlbAsync } = await import("./loadGlb.js");
      const model = await loadGlbAsync(file, scene);
      showProgress(`Loading ${file.name}: building its structures…`, 0.7);
      await onModel(model);
      showMessage("");
    } catch (error) {
      showError(`Could not open ${file.name}: ${(error as Error).message}`);
    }
  };
  // One at a time, so that the last file dropped is the one that stays.
  let queue = Promise.resolve();
  const enqueue = (file: File | undefined): void => {
    if (file) queue = queue.then(() => open(file));
  };

  const label = element("open");
  const input = label.querySelector("input")!;
  label.hidden = false;
  input.onchange = () => {
    enqueue(input.files?.[0]);
    input.value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    enqueue(event.dataTransfer?.files[0]);
  });
}

/** For a demo that has no use of its own for a model: stands it in the middle of the view. */
export function acceptModelsByDefault(scene: Scene): void {
  if (!element("open").hidden) return;
  acceptModels(scene, async (model) => (await import("../scenes/visitor.js")).standInViewAsync(model));
}
