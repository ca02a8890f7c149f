import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { element, showError, showMessage } from "./page.js";

/** Calls `onModel` with each .glb that the user drops or chooses. A bad file gets a message and changes nothing. */
export function acceptModels(scene: Scene, onModel: (model: AssetContainer) => Promise<void>): void {
  const open = async (file: File): Promise<void> => {
    showMessage(`Loading ${file.name}…`);
    try {
      const { loadGlbAsync } = await import("./loadGlb.js");
      await onModel(await loadGlbAsync(file, scene));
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
