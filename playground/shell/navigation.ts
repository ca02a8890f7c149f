import { demos } from "../demos.js";
import { engineNames, type Engines } from "./engine.js";
import { element, parameters } from "./page.js";

/** The parameters that go along to other pages. The rest set one demo's controls. */
const KEPT = ["demo", "engine", "backend", "fps"];

/** A link that changes one parameter. With a reason why it cannot work, it is dimmed. */
function createLink(name: string, value: string, text: string, isCurrent: boolean, reason: string | false): Element {
  const query = new URLSearchParams([...parameters].filter(([key]) => KEPT.includes(key)));
  query.set(name, value);
  const link = Object.assign(document.createElement("a"), { href: `?${query}`, textContent: text });
  if (reason) Object.assign(link, { className: "dim", title: reason });
  if (isCurrent) link.ariaCurrent = "page";
  return link;
}

export function showNavigation(id: string, { hasWebGpu, chosen }: Engines): void {
  const noWebGpu = !hasWebGpu && "This browser has no WebGPU";
  for (const [key, { title, needsWebGpu = false }] of Object.entries(demos)) {
    element("demos").append(createLink("demo", key, title, key === id, needsWebGpu && noWebGpu));
  }
  element("demos").querySelector("[aria-current]")!.scrollIntoView({ block: "nearest", inline: "center" });
  const { title, about, needsWebGpu = false } = demos[id];
  const reasons = { WebGPU: noWebGpu, WebGL2: needsWebGpu && "This demo needs WebGPU" };
  element("engines").append(
    ...engineNames.map((name) => createLink("engine", name, name, name === chosen, reasons[name])),
  );
  element("about").textContent = about;
  document.title = `${title} · babylon-raytracing`;
}
