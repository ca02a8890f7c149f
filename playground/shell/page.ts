// Everything here sets text, never markup: mesh and file names come from the user.

export function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

interface Link {
  value: string;
  title: string;
  /** It leads to a page that cannot run as things are. */
  isDim?: boolean;
}

/** Fills a nav with links that each change one URL parameter. */
export function showLinks(id: string, parameter: string, current: string, links: Link[]): void {
  for (const { value, title, isDim } of links) {
    const url = new URL(location.href);
    url.searchParams.set(parameter, value);
    const link = Object.assign(document.createElement("a"), { href: url.search, textContent: title });
    if (isDim) Object.assign(link, { className: "dim", title: "Needs WebGPU" });
    if (value === current) link.ariaCurrent = "page";
    element(id).append(link);
  }
}

const figures = new Map<string, HTMLElement>();

/** Adds a row to the panel, or updates it. */
export function showFigure(label: string, value: string): void {
  let cell = figures.get(label);
  if (!cell) {
    figures.set(label, (cell = document.createElement("dd")));
    cell.dataset.figure = label;
    element("figures").append(Object.assign(document.createElement("dt"), { textContent: label }), cell);
  }
  cell.textContent = value;
}

/** An empty text hides the message. */
export function showMessage(text: string): void {
  Object.assign(element("message"), { textContent: text, className: "panel" });
}

/** A message with a bar, which is full when `share` is 1. */
export function showProgress(text: string, share: number): void {
  showMessage(text);
  element("message").append(Object.assign(document.createElement("progress"), { value: share }));
}

export function showError(error: unknown): void {
  showMessage(error instanceof Error ? error.message : String(error));
  element("message").classList.add("error");
}

/** Returns a function to call with each count of traced rays. It keeps the panel's rate current. */
export function createRayMeter(): (rays: number, milliseconds: number) => void {
  let raySum = 0;
  let timeSum = 0;
  let isFirst = true;
  showFigure("Ray rate", "…");
  return (rays, milliseconds) => {
    raySum += rays;
    timeSum += milliseconds;
    if (timeSum < 500 && !isFirst) return;
    showFigure("Ray rate", `${Number((raySum / timeSum / 1000).toPrecision(3))} Mrays/s`);
    raySum = timeSum = 0;
    isFirst = false;
  };
}
