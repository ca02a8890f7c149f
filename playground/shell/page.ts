export const parameters = new URLSearchParams(location.search);

export function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** The one of `choices` that the URL names, in any case. */
export function choiceParameter<T extends string>(name: string, choices: readonly T[]): T | undefined {
  return choices.find((choice) => choice.toLowerCase() === parameters.get(name)?.toLowerCase());
}

export function setState(state: "compiling" | "ready" | "failed"): void {
  document.body.dataset.state = state;
}

/** Gives the keys back to the demo. Otherwise Space would press the last control again. */
export function focusDemo(): void {
  (document.activeElement as HTMLElement | null)?.blur();
  document.querySelector("canvas")?.focus();
}

// Someone who uses the keyboard keeps their place. A list must keep the focus until it has closed.
let usesPointer = false;
addEventListener("pointerdown", () => (usesPointer = true), true);
addEventListener("keydown", () => (usesPointer = false), true);
addEventListener("change", () => usesPointer && focusDemo());
addEventListener("click", ({ target }) => {
  if (usesPointer && (target as Element).closest("button, summary, [type=file]")) focusDemo();
});
