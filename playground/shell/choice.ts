import { controls } from "./controls.js";

/** Adds a list to the controls. `choose` is called at once with the first of `choices`, and then with each one picked. */
export function showChoice<T>(label: string, choices: Record<string, T>, choose: (value: T) => void): void {
  const names = Object.keys(choices);
  const list = controls()
    .add({ [label]: names[0] }, label, names)
    .onChange((name: string) => choose(choices[name]));
  list.domElement.querySelector("select")!.ariaLabel = label;
  choose(choices[names[0]]);
}
