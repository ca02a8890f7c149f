import { element, showFigure } from "./page.js";

/** Adds a list to the panel. `choose` is called at once with the first of `choices`, and then with each one picked. */
export function showChoice<T>(label: string, choices: Record<string, T>, choose: (value: T) => void): void {
  const select = Object.assign(document.createElement("select"), { ariaLabel: label });
  for (const name of Object.keys(choices)) select.add(new Option(name));
  select.onchange = () => choose(choices[select.value]);
  showFigure(label, "");
  element("figures").lastElementChild!.append(select);
  choose(choices[select.value]);
}
