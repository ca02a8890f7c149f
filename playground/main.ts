import { demos } from "./demos.js";
import { acceptFiles } from "./files/accept.js";
import { adoptControls } from "./shell/controls.js";
import { chooseEngineAsync, chooseOptionsAsync } from "./shell/engine.js";
import { showError, showMessage, showProgress } from "./shell/message.js";
import { showNavigation } from "./shell/navigation.js";
import { choiceParameter, setState } from "./shell/page.js";
import { offerSource } from "./shell/source.js";
import { showTimings } from "./shell/timings.js";

const NO_WEBGPU =
  "This demo needs WebGPU, which a current Chrome, Edge, Safari or Firefox has on https or localhost. " +
  "The demos that are not dimmed run here.";

async function main(): Promise<void> {
  const id = choiceParameter("demo", Object.keys(demos)) ?? Object.keys(demos)[0];
  const demo = demos[id];
  const engines = await chooseEngineAsync(demo);
  showNavigation(id, engines);
  offerSource(id);
  if (demo.needsWebGpu && engines.chosen !== "WebGPU") throw new Error(NO_WEBGPU);

  showProgress("Loading the demo…", 0.1);
  await chooseOptionsAsync();
  const starting = (await demo.load()).default;
  showProgress("Building the scene…", 0.4);
  const running = await starting;
  const [scene] = running.scenes;
  adoptControls(scene);
  showTimings(scene);
  showProgress("Compiling shaders…", 0.7);
  await scene.whenReadyAsync();
  acceptFiles(running);
  showMessage("");
  setState("ready");
}

addEventListener("error", (event) => showError(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showError(event.reason));
// A file that is dropped too early, or on a page that failed, must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
main().catch((error) => {
  setState("failed");
  showError(error);
});
