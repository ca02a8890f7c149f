import { element } from "./page.js";

/** A line that the user drags across the page. `onMove` gets its place, from 0 at the left to 1, now and on each drag. */
export function createDivider(onMove: (fraction: number) => void): void {
  const stage = element("stage");
  const divider = Object.assign(document.createElement("div"), { id: "divider" });
  const moveTo = (fraction: number): void => {
    divider.style.left = `${fraction * 100}%`;
    onMove(fraction);
  };
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) => {
    if (divider.hasPointerCapture(event.pointerId)) moveTo(Math.min(Math.max(event.clientX / stage.clientWidth, 0), 1));
  };
  stage.append(divider);
  moveTo(0.4);
}
