import { Scene } from "@babylonjs/core/scene.js";
import { demos } from "./demos.js";
import { createEngineAsync, engineNames, hasWebGpuAsync } from "./shell/engine.js";
import { element, showError, showFigure, showLinks, showMessage } from "./shell/page.js";
import { choiceParameter } from "./shell/parameters.js";

async function main(): Promise<void> {
  const demoId = choiceParameter("demo", Object.keys(demos)) ?? Object.keys(demos)[0];
  const demo = demos[demoId];
  const hasWebGpu = await hasWebGpuAsync();
  const engineName = choiceParameter("engine", engineNames) ?? (hasWebGpu ? "WebGPU" : "WebGL2");
  showLinks(
    "demos",
    "demo",
    demoId,
    Object.entries(demos).map(([id, { title }]) => [id, title]),
  );
  showLinks(
    "engines",
    "engine",
    engineName,
    engineNames.map((name) => [name, name]),
  );
  element("about").textContent = demo.about;

  if (!hasWebGpu && (engineName === "WebGPU" || demo.needsWebGpu)) throw new Error("This browser offers no WebGPU.");
  if (demo.needsWebGpu && engineName !== "WebGPU")
    throw new Error("This demo needs compute shaders: switch to WebGPU.");

  const engine = await createEngineAsync(engineName, element("view"));
  const scene = new Scene(engine);
  await (await demo.load()).start(scene);
  await scene.whenReadyAsync();
  showMessage("");
  engine.runRenderLoop(() => scene.render());
  setInterval(() => showFigure("Frame rate", `${engine.getFps().toFixed(0)} fps`), 500);
  scene.onAfterRenderObservable.addOnce(() => (document.body.dataset.state = "ready"));
}

addEventListener("error", (event) => showError(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showError(event.reason));
main().catch((error) => {
  document.body.dataset.state = "failed";
  showError(error);
});
