import { Scene } from "@babylonjs/core/scene.js";
import { demos, type Demo } from "./demos.js";
import { createEngineAsync, engineNames, hasWebGpuAsync, type EngineName } from "./shell/engine.js";
import { acceptModelsByDefault } from "./shell/modelDrop.js";
import { element, showError, showLinks, showMessage, showProgress } from "./shell/page.js";
import { choiceParameter } from "./shell/parameters.js";
import { renderWithTimings } from "./shell/timings.js";

const NO_WEBGPU =
  "This browser offers no WebGPU. A current Chrome, Edge, Safari or Firefox has it, on https or localhost. " +
  "The demos that are not dimmed run on WebGL2.";
/** A narrower window has no room for the source beside the picture. */
const WIDE_WINDOW = 1200;

function showNavigation(demoId: string, engineName: EngineName): void {
  const isOut = (demo: Demo): boolean => Boolean(demo.needsWebGpu) && engineName !== "WebGPU";
  const demoLinks = Object.entries(demos).map(([value, demo]) => ({ value, title: demo.title, isDim: isOut(demo) }));
  const engineLinks = engineNames.map((value) => ({ value, title: value }));
  showLinks("demos", "demo", demoId, demoLinks);
  showLinks("engines", "engine", engineName, engineLinks);
  element("about").textContent = demos[demoId].about;
  document.title = `${demos[demoId].title} · babylon-raytracing`;

  const source = element<HTMLDetailsElement>("source");
  const fill = async (): Promise<void> => (await import("./shell/source.js")).showSourceAsync(`${demoId}.ts`);
  source.addEventListener("toggle", fill, { once: true });
  source.open = innerWidth >= WIDE_WINDOW;
}

async function main(): Promise<void> {
  const demoId = choiceParameter("demo", Object.keys(demos)) ?? Object.keys(demos)[0];
  const demo = demos[demoId];
  const hasWebGpu = await hasWebGpuAsync();
  const engineName = choiceParameter("engine", engineNames) ?? (hasWebGpu ? "WebGPU" : "WebGL2");
  showNavigation(demoId, engineName);
  if (!hasWebGpu && (engineName === "WebGPU" || demo.needsWebGpu)) throw new Error(NO_WEBGPU);
  if (demo.needsWebGpu && engineName !== "WebGPU") {
    throw new Error("This demo needs compute shaders: switch to WebGPU.");
  }

  showProgress("Loading the engine and the demo…", 0.1);
  const [engine, { start }] = await Promise.all([createEngineAsync(engineName, element("view")), demo.load()]);
  showProgress("Loading: building the scene…", 0.4);
  const scene = new Scene(engine);
  await start(scene);
  showProgress("Loading: compiling shaders…", 0.7);
  await scene.whenReadyAsync();
  acceptModelsByDefault(scene);
  showMessage("");
  scene.onAfterRenderObservable.addOnce(() => (document.body.dataset.state = "ready"));
  renderWithTimings(scene);
}

addEventListener("error", (event) => showError(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showError(event.reason));
main().catch((error) => {
  document.body.dataset.state = "failed";
  showError(error);
});
