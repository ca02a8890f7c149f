import { installLineOf } from "./installLine.js";
import { element, focusDemo } from "./page.js";

const CONFIRMATION_MS = 1500;

/** For a page that is not on https, and so has no `navigator.clipboard`. */
function copyBySelection(text: string): void {
  const area = element("source").appendChild(Object.assign(document.createElement("textarea"), { value: text }));
  area.select();
  document.execCommand("copy");
  area.remove();
}

function copyOnClick(button: HTMLElement, text: string): void {
  button.onclick = async () => {
    await (navigator.clipboard?.writeText(text) ?? copyBySelection(text));
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), CONFIRMATION_MS);
  };
}

async function fillAsync(id: string): Promise<void> {
  const [{ default: source }, { showCode }] = await Promise.all([
    import(`../demos/${id}.ts?source`) as Promise<{ default: string }>,
    import("./highlight.js"),
  ]);
  const [imports] = /(?:^import [^;]*;\n)+/m.exec(source)!;
  showCode(element("imports"), imports);
  showCode(element("code"), source.replace(imports, ""));
  element("install").textContent = installLineOf(source);
  copyOnClick(element("copy-install"), installLineOf(source));
  copyOnClick(element("copy"), source);
}

/** Makes the header's button show the demo's file, with the line that installs what it needs. */
export function offerSource(id: string): void {
  const dialog = element<HTMLDialogElement>("source");
  let filled: Promise<void> | undefined;
  element("show-source").onclick = async () => {
    await (filled ??= fillAsync(id));
    dialog.showModal();
  };
  element("close-source").onclick = () => dialog.close();
  dialog.onclick = ({ target, offsetX }) => void (target === dialog && offsetX < 0 && dialog.close());
  dialog.onclose = focusDemo;
}
