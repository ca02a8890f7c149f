import type { Scene } from "@babylonjs/core/scene.js";
import { element, parameters, setState } from "./page.js";

/** On a narrower window the controls start folded. */
const WIDE_WINDOW = 700;

/** Sets a field as a user could. A value that it does not offer changes nothing. */
function setField(field: unknown, value: string): void {
  if (field instanceof HTMLSelectElement) {
    const option = [...field.options].find((one) => one.value.toLowerCase() === value.toLowerCase());
    if (!option || option.disabled) return;
    option.selected = true;
  } else if (field instanceof HTMLInputElement) {
    if (field.type === "checkbox") field.checked = !["0", "false"].includes(value);
    else if (Number.isFinite(parseFloat(value))) field.value = String(parseFloat(value));
  } else return;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Moves the demo's form into the gallery's panel, and sets each field that the URL names. */
export function adoptControls(scene: Scene): void {
  const [form] = document.forms;
  form.removeAttribute("style");
  element("status").before(form);
  element<HTMLDetailsElement>("controls").open = innerWidth > WIDE_WINDOW;
  for (const [name, value] of parameters) setField(form.querySelector(`[name="${CSS.escape(name)}"]:enabled`), value);
  form.addEventListener("change", async () => {
    setState("compiling");
    await scene.whenReadyAsync();
    setState("ready");
  });
}
