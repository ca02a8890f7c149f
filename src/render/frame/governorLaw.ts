// The control law. It reads no clock, so tests run it against simulated GPUs.
import { typical, type FrameSample } from "./frameTimer.js";

/** Shares go from 1/4096 at level 0 to 1, by factors of the square root of 2. */
const TOP_LEVEL = 24;
export const START_SHARE = 1 / 64;

/** Of the time allowed: what a change aims for, the most that it may be expected to take, and what is late. */
const [AIM, MOST, LATE] = [0.85, 0.95, 1.02];
/** In frames' worth of lateness: what lowers the share, and the most that one hitch can add to that. */
const [MAX_DEBT, MAX_HITCH] = [2, 1.2];
/** While the main thread is the slower, the GPU may take this many times its time for nothing. */
const SCRIPT_MARGIN = 1.15;
/** The most that one rise can multiply the cost by. A grid of stride 1 has four times the rays of the next. */
const TALLEST_STAIR = 6;
/** Where the target is out of reach, the least that a frame is allowed, in frames at the lowest share. */
const MIN_STRETCH = 1.2;
/** There, a cost that has grown this many times is no longer put down to the view. */
const SURGE = 2.5;

/** How long a share is watched when it is new, and afterwards. Slow frames need be no more than `MIN_WINDOW`. */
const NEW_WINDOW = { frames: 10, milliseconds: 500 };
const STEADY_WINDOW = { frames: 24, milliseconds: 4000 };
const MIN_WINDOW = 3;
/** Lateness within this many frames of a rise is its fault. */
const TRIAL_FRAMES = 90;
/** The frames until a rise with no sign of spare time: after lateness, and after a rise that failed. */
const [CALM_FRAMES, RETRY_FRAMES] = [300, 1800];
/** Each wait that ends in lateness again makes the next longer, up to a limit at which more spare time is needed too. */
const [BACK_OFF, MAX_PATIENCE] = [4, 16];

const levelsIn = (factor: number): number => 2 * Math.log2(factor);

/** How frames went at one level. `load` is their cost over the time allowed. */
interface Reading {
  level: number;
  cost: number;
  load: number;
  latency: number;
}

/** Keeps the share below `level`, until the load or the latency is plainly lower than these, or the wait is over. */
interface Ceiling extends Omit<Reading, "cost"> {
  framesLeft: number;
}

/**
 * Chooses the share from the cost of frames. It falls as soon as frames are late, and rises while they are not. Vsync
 * and late notices can hide spare time, so a rise may be a trial: one that fails is not repeated while nothing changes.
 */
export class GovernorLaw {
  /** Changes with the share. Only frames that were drawn in this epoch may be passed to `observe`. */
  epoch: symbol = Symbol();
  private level: number = TOP_LEVEL + levelsIn(START_SHARE);
  private period: number = 0;
  private window: FrameSample[] = [];
  private readonly idle: FrameSample[] = [];
  /** The lateness that has built up (a CUSUM test), and the samples since there was none. */
  private debt: number = 0;
  private late: FrameSample[] = [];
  /** Frames at this level, and the cost of their first window. */
  private age: number = 0;
  private firstCost: number | null = null;
  private beforeRise: Reading | null = null;
  /** Since frames were last on time: where the first fall was from, the wait that it earned, and the number of falls. */
  private falls: { level: number; cost: number; wait: number; count: number } | null = null;
  /** The lowest cost seen, which stands for what the share cannot reduce. */
  private floor: number = Infinity;
  /** If not even the lowest share holds the target: how many times `floor` a frame may cost. Otherwise 0. */
  private stretch: number = 0;
  /** Of the last window, and of the last that agreed with the one before: a queue takes time to drain. */
  private lastLatency: number = NaN;
  private latency: number = NaN;
  private script: number = 0;
  private maxScript: number = Infinity;
  private ceiling: Ceiling | null = null;
  private patience: number = 1;

  /**
   * @param scriptMayWait Whether calls can wait for the GPU. A long script is then believed only at a low share.
   * @param hasOverhead False if effects cost nothing but their rays.
   */
  constructor(
    private readonly scriptMayWait: boolean,
    private readonly hasOverhead: boolean,
  ) {}

  get share(): number {
    return 2 ** ((this.level - TOP_LEVEL) / 2);
  }

  /** The milliseconds that a frame should take. */
  setPeriod(period: number): void {
    if (period === this.period) return;
    const { floor } = this;
    this.period = period;
    this.startLow(1);
    this.floor = floor;
  }

  /** Forgets what was learnt, for work of unknown cost, and lowers the share to about `share` if it is higher. */
  startLow(share: number): void {
    this.moveTo(Math.min(this.level, Math.round(TOP_LEVEL + levelsIn(share))));
    this.floor = Infinity;
    this.stretch = 0;
    this.ceiling = this.falls = null;
    this.patience = 1;
  }

  /** Frames that traced nothing. They tell only what the rest of a frame costs. */
  observeIdle(sample: FrameSample): void {
    if (this.idle.push(sample) > NEW_WINDOW.frames) this.idle.shift();
  }

  /** Frames that traced. */
  observe(sample: FrameSample): void {
    this.window.push(sample);
    this.age += sample.frames;
    if (this.ceiling) this.ceiling.framesLeft -= sample.frames;
    this.script = sample.script / sample.frames;

    // With the target out of reach, only a rise is held to the time allowed: rays and the rest follow the view alike.
    const isTrial = this.beforeRise !== null && this.firstCost === null;
    const limit = this.stretch && !isTrial ? SURGE * (this.firstCost ?? this.allowed) : LATE * this.allowed;
    this.debt = Math.max(0, this.debt + Math.min(sample.cost / limit - sample.frames, MAX_HITCH));
    if (this.debt === 0) this.late = [];
    else if (this.late.push(sample) > STEADY_WINDOW.frames) this.late.shift();
    if (this.debt > MAX_DEBT) return this.fall(typical(this.late, "cost"));

    const cost = typical(this.window, "cost");
    if (!this.isWindowFull(cost)) return;
    const latency = typical(this.window, "latency");
    this.script = typical(this.window, "script");
    this.window = [];
    if (this.stretch && isTrial && cost > limit) return this.fall(cost);
    if (this.stretch && this.firstCost !== null) return this.followView(cost);
    this.learn(cost, latency);
    const load = cost / this.allowed;
    if (load <= LATE) this.rise({ level: this.level, cost, load, latency: this.latency });
  }

  /** What a frame may cost while the target is in reach. */
  private get free(): number {
    return Math.max(this.period, SCRIPT_MARGIN * Math.min(this.script, this.maxScript));
  }

  private get allowed(): number {
    return this.stretch ? Math.max(this.free, this.stretch * this.floor) : this.free;
  }

  private isWindowFull(cost: number): boolean {
    const frames = this.window.reduce((sum, sample) => sum + sample.frames, 0);
    const isNew = this.firstCost === null;
    if (isNew && frames >= MIN_WINDOW && cost < this.allowed / 2) return true;
    const wanted = isNew ? NEW_WINDOW : STEADY_WINDOW;
    return this.window.length >= MIN_WINDOW && (frames >= wanted.frames || frames * cost > wanted.milliseconds);
  }

  private learn(cost: number, latency: number): void {
    // Notices that come late, or always at one point of the frame, may be what fills it. Only a trial can tell.
    const mayBeHidden = this.firstCost !== null && !this.ceiling && (latency > 1.2 * cost || this.age > RETRY_FRAMES);
    this.floor = mayBeHidden ? cost : Math.min(this.floor, cost);
    this.firstCost ??= cost;
    if (Math.abs(latency - this.lastLatency) < this.allowed / 10) this.latency = latency;
    this.lastLatency = latency;
    if (this.script < this.maxScript / 4) this.believeScript();
    if (this.floor <= this.free) this.stretch = 0;
  }

  private believeScript(): void {
    if (this.scriptMayWait) this.maxScript = 1.25 * this.script;
  }

  /** Quicker frames may have brought the target back in reach. */
  private followView(cost: number): void {
    if (cost > 0.7 * this.firstCost!) return;
    this.floor *= cost / this.firstCost!;
    this.firstCost = cost;
    if (this.floor < 1.5 * this.free) this.startLow(1);
  }

  private fall(cost: number): void {
    const { level, beforeRise: reference, patience } = this;
    if (reference && this.age <= TRIAL_FRAMES && cost <= TALLEST_STAIR * reference.cost) {
      this.ceiling = { ...reference, level, framesLeft: RETRY_FRAMES * patience };
      if (level === reference.level + 1) this.backOff();
      return this.moveTo(reference.level);
    }
    this.stretch = 0;
    if (level === 0) return this.giveUpTarget(cost);
    if (!this.falls && cost < SURGE * this.free) this.backOff();
    this.falls ??= { level, cost, wait: CALM_FRAMES * patience, count: 0 };
    // Part of the cost is fixed, so the share must fall by more than the cost. Falls grow, to cross a flat stair.
    const aim = AIM * this.free;
    const fixed = Math.min(this.floor, aim / 2);
    const levels = Math.ceil(1.25 * levelsIn((cost - fixed) / (aim - fixed)));
    this.moveTo(level - Math.max(levels, 2 ** this.falls.count++));
    this.latency = NaN;
    this.ceiling = { level: this.level + 1, load: 1, latency: NaN, framesLeft: this.falls.wait };
  }

  private backOff(): void {
    this.patience = Math.min(BACK_OFF * this.patience, MAX_PATIENCE);
  }

  /** The frame leaves no time, so effects may take as long as the rest of it. */
  private giveUpTarget(cost: number): void {
    const { falls } = this;
    this.believeScript();
    this.startLow(0);
    this.floor = cost;
    const rest = !this.hasOverhead ? cost : this.idle.length > 0 ? typical(this.idle, "cost") : 0;
    if (cost > LATE * this.free) this.stretch = Math.min(Math.max((2 * rest) / cost, MIN_STRETCH), 2);
    // The rays may not have been the cause.
    if (!falls || falls.cost > this.allowed) return;
    this.moveTo(falls.level);
    this.beforeRise = { level: 0, cost, load: cost / this.allowed, latency: NaN };
  }

  /** The highest level that may be tried. */
  private topLevel(now: Reading): number {
    const { ceiling } = this;
    if (!ceiling) return TOP_LEVEL;
    const isEager = this.patience < MAX_PATIENCE;
    const plainly = isEager ? 0.55 : 0.35;
    ceiling.latency ||= now.latency;
    // Where late notices hide the cost of frames, their latency still shows it.
    const isQuicker = now.latency < ceiling.latency - (1 - plainly) * this.allowed;
    // A large fixed cost keeps the load high, however cheap rays have become.
    const fitsNextGrid = this.floor + 4 * (now.cost - this.floor) < AIM * this.allowed;
    const areRaysCheaper = isEager && fitsNextGrid && now.latency < ceiling.latency - this.allowed / 10;
    const hasRoom = !this.stretch && (isQuicker || areRaysCheaper || now.load < plainly * ceiling.load);
    if (ceiling.framesLeft > 0 && !hasRoom) return ceiling.level - 1;
    this.ceiling = null;
    return TOP_LEVEL;
  }

  private rise(now: Reading): void {
    const { level, cost } = now;
    const { allowed } = this;
    if (this.debt < 1) this.falls = null;
    const top = this.topLevel(now);
    const floor = Math.min(cost, Math.max(this.floor, this.script));
    const rays = cost - floor;
    // Rays that plainly show in the cost tell what more would cost. Otherwise only a trial can.
    if (rays > allowed / 4 && floor + Math.SQRT2 * rays > MOST * allowed) return;
    const aim = (this.stretch ? MOST : AIM) * allowed;
    const factor = Math.max(aim / cost, Math.min(2, (aim - floor) / (rays + cost / 20)), Math.SQRT2);
    const next = Math.min(level + Math.floor(levelsIn(Math.min(factor, 4)) + 1e-6), top);
    if (next <= level) return;
    this.moveTo(next);
    this.beforeRise = now;
  }

  private moveTo(level: number): void {
    this.level = Math.max(level, 0);
    this.epoch = Symbol();
    this.window = [];
    this.late = [];
    this.debt = this.age = 0;
    this.firstCost = this.beforeRise = null;
  }
}
