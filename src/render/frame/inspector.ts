// The Inspector lists an object's `inspectableCustomProperties`, and edits each as a property of that same object.
import type { IInspectable, InspectableType } from "@babylonjs/core/Misc/iInspectable.js";
import type { RayTracedEffect } from "./effect.js";
import { allSettings, settingsOf, type Control } from "./effectKind.js";

/** A light or a scene. */
interface Host {
  inspectableCustomProperties?: IInspectable[];
}

interface Row {
  look: Omit<IInspectable, "propertyName">;
  get(): unknown;
  set(value: unknown): void;
}

const CHECKBOX = 0 as InspectableType;
const SLIDER = 1 as InspectableType;
const OPTIONS = 7 as InspectableType;

const rowsOfHosts = new WeakMap<object, Map<string, Row>>();

function createRows(effect: RayTracedEffect, name: string, control: Control): Row[] {
  const { label } = control;
  const get = (): unknown => settingsOf(effect)[name];
  const set = (value: unknown): void => void (settingsOf(effect)[name] = value);
  if (control.kind === "switch") return [{ look: { label, type: CHECKBOX }, get, set }];
  if (control.kind === "list") {
    const options = control.choices.map((value) => ({ label: value, value }));
    return [{ look: { label, type: OPTIONS, options }, get, set }];
  }
  const { min, max, step, manual } = control;
  const slider = { look: { label, type: SLIDER, min, max, step }, get: () => get() ?? manual, set };
  if (manual === undefined) return [slider];
  const automatic: Row = {
    look: { label: `Automatic ${label.toLowerCase()}`, type: CHECKBOX },
    get: () => get() === null,
    set: (isOn) => set(isOn ? null : slider.get()),
  };
  return [automatic, slider];
}

/** On the prototype, since accessors that come and go on the object itself would slow all its other properties. */
function forward(host: object, propertyName: string): void {
  if (propertyName in host) return;
  Object.defineProperty(Object.getPrototypeOf(host), propertyName, {
    configurable: true,
    get(this: object) {
      return rowsOfHosts.get(this)?.get(propertyName)?.get();
    },
    set(this: object, value: unknown) {
      rowsOfHosts.get(this)?.get(propertyName)?.set(value);
    },
  });
}

/** Shows an effect's settings among the properties of `owner`. Returns a function that takes them away. */
export function showInInspector(effect: RayTracedEffect, owner: object): () => void {
  const host = owner as Host;
  const hostRows = rowsOfHosts.get(host) ?? new Map<string, Row>();
  rowsOfHosts.set(host, hostRows);
  const { title } = effect.kind;
  const added = Object.entries(allSettings(effect.kind))
    .flatMap(([name, control]) => (control ? createRows(effect, name, control) : []))
    .map((row): IInspectable => {
      const propertyName = `${title}: ${row.look.label}`;
      hostRows.set(propertyName, row);
      forward(host, propertyName);
      return { ...row.look, propertyName };
    });
  host.inspectableCustomProperties = [...(host.inspectableCustomProperties ?? []), ...added];
  return () => {
    for (const { propertyName } of added) hostRows.delete(propertyName);
    const others = host.inspectableCustomProperties?.filter((property) => !added.includes(property));
    host.inspectableCustomProperties = others?.length ? others : undefined;
  };
}
