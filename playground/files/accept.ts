import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { RunningDemo } from "../demos.js";
import { messageOf, showError, showMessage, showProgress } from "../shell/message.js";
import { element, focusDemo } from "../shell/page.js";
import { extensionOf, FileSet } from "./fileSet.js";

const MODELS = [".glb", ".gltf", ".obj", ".stl"];
const SKIES = [".hdr", ".env"];

let shown: AssetContainer[] = [];

async function openModelAsync(demo: RunningDemo, file: File, files: FileSet): Promise<void> {
  const [{ loadModelAsync }, { cornersOf, standAt }] = await Promise.all([import("./model.js"), import("./fit.js")]);
  const notes = new Set<string>();
  const models: AssetContainer[] = [];
  for (const scene of demo.scenes) models.push(await loadModelAsync(scene, { file, files, notes }));
  if (demo.onShape) {
    try {
      demo.onShape(cornersOf(models[0]));
    } finally {
      models[0].dispose();
    }
  } else {
    for (const model of shown) model.dispose();
    shown = models;
    for (const model of models) {
      if (demo.stand) standAt(model, demo.stand.foot, demo.stand.size);
      model.addAllToScene();
    }
    demo.onModel?.(...models);
  }
  element("opened").textContent = [file.name, ...notes].join(". ");
}

async function openSkyAsync(demo: RunningDemo, file: File, files: FileSet): Promise<void> {
  if (!demo.onSky) throw new Error("this demo has a sky of its own. Bring yours to the Viewer.");
  await (await import("./sky.js")).checkSkyAsync(file);
  await demo.onSky(files.urlOf(file), extensionOf(file.name));
}

async function openAsync(demo: RunningDemo, files: FileSet): Promise<void> {
  const [model, sky] = [files.findByKind(MODELS), files.findByKind(SKIES)];
  let current = files.all[0];
  try {
    if (!model && !sky) throw new Error(`a model must be ${MODELS.join(", ")}, and a sky ${SKIES.join(" or ")}.`);
    const steps = [[model, openModelAsync], [model && !demo.onSky ? undefined : sky, openSkyAsync]] as const; // prettier-ignore
    for (const [file, openFileAsync] of steps) {
      if (!file) continue;
      showProgress(`Opening ${(current = file).name}…`, 0.2);
      await openFileAsync(demo, file, files);
    }
    showProgress("Compiling shaders…", 0.7);
    await demo.scenes[0].whenReadyAsync();
    showMessage("");
  } catch (error) {
    showError(`Could not open ${current?.name ?? "the empty folder"}: ${messageOf(error)}`);
  }
}

/** Hands the demo each model and sky that the user drops or chooses. A bad file gets a message and changes nothing. */
export function acceptFiles(demo: RunningDemo): void {
  // One at a time, so that the last one brought is the one that stays.
  let queue = Promise.resolve();
  const enqueue = (files: FileSet | Promise<FileSet>): void => {
    showProgress("Reading…", 0.1);
    queue = queue.then(async () => openAsync(demo, await files)).catch(showError);
  };
  for (const input of element("open").querySelectorAll("input")) {
    input.oncancel = focusDemo;
    input.onchange = () => {
      if (input.files?.length) enqueue(FileSet.FromInput(input.files));
      input.value = "";
      focusDemo();
    };
  }
  addEventListener("drop", ({ dataTransfer }) => {
    if (dataTransfer?.types.includes("Files")) enqueue(FileSet.FromDropAsync(dataTransfer));
  });
  element("opened").textContent = `or drop them: ${[...MODELS, ...(demo.onSky ? SKIES : [])].join(" ")}`;
  element("open").hidden = false;
}
