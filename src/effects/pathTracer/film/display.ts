import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuTextureOf } from "../../../babylon/gpuTextures.js";
import { frameEncoderOf } from "../../../babylon/webGpuFrame.js";
import type { Backend } from "../../../render/backend/backend.js";
import { createStorageTexture } from "../../../render/backend/storageTexture.js";
import type { Film, Region } from "./film.js";
import type { FilmKernels } from "./kernels.js";
import { MAX_HISTORY_SAMPLES, Preview } from "./preview.js";
import { TileFilter, tilesOf } from "./tileFilter.js";

/** At rest the picture is denoised again once its samples have grown by this factor. */
const GROWTH = 1.2;
/** A frame denoises so many pixels for each path that it has traced, but no smaller a tile than this. */
const PIXELS_PER_PATH = 2;
const MIN_TILE_AREA = 160 ** 2;
/** As in turn.wgsl. */
const STRIP_ROWS = 8;

/** A pass of the denoiser over the picture at rest, which may take several frames. */
interface Sweep {
  readonly tiles: Region[];
  readonly sampleCount: number;
  /** The film's, at the start. */
  readonly pathCount: number;
  readonly previewShare: number;
}

/** The texture that shows a film. It chooses what to redraw in each frame, and does nothing if the film is the same. */
export class Display {
  readonly picture: RawTexture;
  /** As kernels bind it. */
  readonly view: object;
  private readonly whole: Region;
  private readonly preview: Preview;
  /** What only a denoised picture needs. `history` is a copy of an earlier `picture`. */
  private denoising: { filter: TileFilter; history: RawTexture; historyView: object } | null = null;
  /** What the picture was last drawn from. Null if it is of no more use. */
  private shown: { isDenoised: boolean; pathCount: number; camera: object } | null = null;
  /** Whether the film has been restarted since. */
  private isStale: boolean = true;
  private previewPlace: number = 0;
  /** The latest, since the last preview. */
  private sweep: Sweep | null = null;

  constructor(
    private readonly scene: Scene,
    private readonly backend: Backend,
    private readonly kernels: FilmKernels,
    private readonly film: Film,
  ) {
    const { width, height } = film;
    this.picture = createStorageTexture(scene, "paths", width, height);
    this.view = backend.imageOf(this.picture);
    this.whole = { x: 0, y: 0, width, height };
    this.preview = new Preview(backend, kernels, film);
  }

  get isDenoised(): boolean {
    return this.shown?.isDenoised ?? false;
  }

  restart(keepsHistory: boolean): void {
    this.film.turn = null;
    if (!keepsHistory) this.shown = null;
    if (this.sweep) this.preview.worth = Math.max(this.preview.worth, this.sweep.sampleCount);
    [this.isStale, this.sweep] = [true, null];
  }

  showRaw(): void {
    const { film, shown, whole } = this;
    const { turn } = film;
    if (!turn) return;
    const newPaths = shown && !shown.isDenoised && !this.isStale ? film.pathCount - shown.pathCount : Infinity;
    if (newPaths === 0) return;
    let region = whole;
    if (turn.stride === 1 && newPaths === turn.itemCount * turn.sampleCount) {
      const stripItems = STRIP_ROWS * film.width;
      const y = STRIP_ROWS * Math.floor(turn.firstItem / stripItems);
      region = { ...whole, y, height: STRIP_ROWS * Math.ceil((turn.firstItem + turn.itemCount) / stripItems) - y };
    }
    film.read(this.kernels.developRaw, region, { output: this.view });
    this.noteShown(false);
  }

  /** @param isDone Whether no more samples will come. */
  showDenoised(sampleCount: number, isDone: boolean): void {
    if (!this.film.turn) return;
    const { isDenoised, isStale, preview } = this;
    if (!isDenoised) [preview.worth, this.sweep] = [0, null];
    const isFirst = isStale || !isDenoised;
    if (sampleCount === 0) {
      if (isFirst || preview.place !== this.previewPlace) this.drawPreview();
    } else if (isStale && isDenoised && sampleCount < MAX_HISTORY_SAMPLES) this.drawPreview();
    else if (isFirst || isDone) this.showFinal(sampleCount);
    else this.advanceSweep(sampleCount);
    this.noteShown(true);
  }

  /** Denoises all that the film has now, with no history. */
  showFinal(sampleCount: number): void {
    const { sweep } = this;
    const { pathCount } = this.film;
    const isCurrent = sweep?.pathCount === pathCount && sweep.previewShare === 0 && sweep.tiles.length === 0;
    if (isCurrent && this.isDenoised) return;
    this.preview.worth = 0;
    this.preview.dispose();
    this.sweep = { tiles: tilesOf(this.whole), sampleCount, pathCount, previewShare: 0 };
    this.drawTiles(this.sweep, Infinity);
    this.noteShown(true);
  }

  dispose(): void {
    for (const part of [this.picture, this.preview, this.denoising?.filter, this.denoising?.history]) part?.dispose();
  }

  private get tools(): NonNullable<Display["denoising"]> {
    if (this.denoising) return this.denoising;
    const { backend, film } = this;
    const history = createStorageTexture(this.scene, "path history", film.width, film.height);
    const filter = new TileFilter(backend, this.kernels, film);
    return (this.denoising = { filter, history, historyView: backend.imageOf(history) });
  }

  private noteShown(isDenoised: boolean): void {
    const { pathCount, camera } = this.film;
    [this.shown, this.isStale] = [{ isDenoised, pathCount, camera }, false];
  }

  private keepAsHistory(): void {
    const [source, target] = [this.picture, this.tools.history].map((texture) => ({
      texture: gpuTextureOf(texture.getInternalTexture()!)!,
    }));
    frameEncoderOf(this.scene.getEngine() as WebGPUEngine).copyTextureToTexture(source, target, this.whole);
  }

  private drawPreview(): void {
    const { filter, historyView } = this.tools;
    this.keepAsHistory();
    this.preview.draw(filter, historyView, this.isStale ? (this.shown?.camera ?? null) : null, this.view);
    this.previewPlace = this.preview.place;
  }

  private advanceSweep(sampleCount: number): void {
    const { pathCount } = this.film;
    const area = Math.max(MIN_TILE_AREA, PIXELS_PER_PATH * (pathCount - this.shown!.pathCount));
    if (!this.sweep) {
      this.keepAsHistory();
      this.preview.dispose();
    }
    if (!this.sweep || (this.sweep.tiles.length === 0 && sampleCount >= GROWTH * this.sweep.sampleCount)) {
      const previewShare = this.preview.shareAt(sampleCount);
      this.sweep = { tiles: tilesOf(this.whole, area), sampleCount, pathCount, previewShare };
    }
    this.drawTiles(this.sweep, area);
  }

  /** Draws the sweep's next tiles: one, and as many more as fit in `area`. */
  private drawTiles({ tiles, sampleCount, previewShare }: Sweep, area: number): void {
    const { filter, historyView } = this.tools;
    const resources = { output: this.view, preview: historyView, fade: { share: previewShare } };
    const count = tiles.length && Math.max(1, area / (tiles[0].width * tiles[0].height));
    for (const tile of tiles.splice(0, count))
      filter.run(tile, this.whole, sampleCount, this.kernels.developTile, resources);
  }
}
