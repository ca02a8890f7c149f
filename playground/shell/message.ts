// Everything here sets text, never markup: mesh and file names come from the user.
import { element } from "./page.js";

const box = element("message");

/** An empty text hides the message. */
export function showMessage(text: string): void {
  Object.assign(box, { textContent: text, className: "panel" });
}

/** A message with a bar, which is full when `share` is 1. */
export function showProgress(text: string, share: number): void {
  showMessage(text);
  box.append(Object.assign(document.createElement("progress"), { value: share }));
}

/** It stays until a click or Escape. */
export function showError(error: unknown): void {
  showMessage(messageOf(error));
  box.classList.add("error");
}

/** Babylon throws strings too. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function dismiss(): void {
  if (box.classList.contains("error")) showMessage("");
}

addEventListener("pointerdown", dismiss, true);
addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());
