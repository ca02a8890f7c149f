import type { Backend, Image, Stroke } from "../backend/backend.js";
import { LAYER_PAGES, PAGE_SIDE, ROW_PAGES } from "./atlasLayout.js";
import copyLayer from "./copyLayer.wgsl";
import paintTile from "./paintTile.wgsl";
import type { TextureCopy } from "./textureCopy.js";
import type { TextureTiles } from "./textureTiles.js";

/** The image shrinks once it is more than so many times as large as it must be. */
const MAX_ROOM = 1.25;

/** Covers a copy's pages with rectangles: the end of a row, whole rows of each layer, and the start of a row. */
function strokesOf(copy: TextureCopy): Stroke[] {
  const { source, firstPage, heldPages, width, height, lastLevel, halvings, lastSourceLevel } = copy;
  const strokes: Stroke[] = [];
  for (let page = 0; page < heldPages;) {
    const at = (firstPage + page) % LAYER_PAGES;
    const [column, left] = [at % ROW_PAGES, Math.min(heldPages - page, LAYER_PAGES - at)];
    const columns = Math.min(left, ROW_PAGES - column);
    const rows = columns === ROW_PAGES ? Math.floor(left / ROW_PAGES) : 1;
    const part = { size: [width, height], extent: [columns, rows], page, lastLevel, halvings, lastSourceLevel };
    strokes.push({
      source,
      x: PAGE_SIDE * column,
      y: PAGE_SIDE * Math.floor(at / ROW_PAGES),
      size: PAGE_SIDE * columns,
      height: PAGE_SIDE * rows,
      layer: Math.floor((firstPage + page) / LAYER_PAGES),
      variant: copy.encoding,
      uniforms: { part },
    });
    page += columns * rows;
  }
  return strokes;
}

/** Copies the pages that both images have. */
function copyPages(from: Image, to: Image): void {
  const [size, height] = [to.desc.width, Math.min(from.desc.height, to.desc.height)];
  const length = Math.min(from.desc.layers!, to.desc.layers!);
  const strokes = Array.from({ length }, (_, layer) => ({
    source: from.view,
    x: 0,
    y: 0,
    size,
    height,
    layer,
    variant: layer,
  }));
  to.paint(copyLayer, strokes, { copied: { size: [size, height] } });
}

/** The array texture that holds the copies of the materials' and the lights' textures. */
export class Atlas {
  private image: Image | null = null;

  constructor(private readonly backend: Backend) {}

  /** Paints the stale copies, and returns what shaders bind. */
  update({ stale, pageCount, hasFloats }: TextureTiles): Image {
    const image = this.resize(Math.max(pageCount, 1), hasFloats ? "rgba16float" : "rgba8unorm");
    if (stale.size > 0) image.paint(paintTile, [...stale].flatMap(strokesOf));
    stale.clear();
    return image;
  }

  dispose(): void {
    this.image?.dispose();
    this.image = null;
  }

  /** Keeps the pages that are painted, unless the format changes. */
  private resize(pageCount: number, format: GPUTextureFormat): Image {
    const old = this.image;
    // A power of two keeps the coordinates of texels exact.
    const rows = Math.min(ROW_PAGES, 2 ** Math.ceil(Math.log2(Math.ceil(pageCount / ROW_PAGES))));
    const [width, height, layers] = [PAGE_SIDE * ROW_PAGES, PAGE_SIDE * rows, Math.ceil(pageCount / LAYER_PAGES)];
    const isSameFormat = format === old?.desc.format;
    const room = isSameFormat ? (old.desc.height * old.desc.layers!) / (height * layers) : 0;
    if (room >= 1 && room <= MAX_ROOM) return old!;
    const hasSrgbView = format === "rgba8unorm";
    const image = (this.image = this.backend.createImage("atlas", { width, height, layers, format, hasSrgbView }));
    if (isSameFormat) copyPages(old, image);
    old?.dispose();
    return image;
  }
}
