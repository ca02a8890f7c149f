import GUI from "lil-gui";
import { element } from "./page.js";

let gui: GUI | undefined;

/** The demo's panel of controls. It appears with the first call. */
export function controls(): GUI {
  return (gui ??= new GUI({ container: element("controls") }).open(innerWidth > 640));
}
