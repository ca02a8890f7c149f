// Which probes get rays in a frame, and how much of what they know is out of date.
import { luminance } from "../../render/scene/materialTable.js";
import type { SceneTables } from "../../render/scene/sceneTables.js";
import { LIGHT } from "../../render/scene/tableLayout.js";

/** A probe gets whole groups of rays, within these limits. */
export const RAY_GROUP = 32;
const MIN_RAYS = 64;
export const MAX_RAYS = 256;
/** After this many updates of every probe with no change, the probes rest. */
const ROUNDS_TO_REST = 160;
/** For so many rounds after a change, probes look for its effect and keep their distances fresh. */
const WATCHFUL_ROUNDS = 32;
/** The share of the light that an edit of unknown size is taken to change. Probes that see more say so themselves. */
const SMALL_CHANGE = 0.002;
/** After one round. */
const STALENESS_LEFT = 0.82;
/** The share of a batch that the camera's room may take, so that its light does not wait for the whole world's. */
const ROOM_SHARE = 0.75;
/** Above this staleness, and after so many frames with no change, probes take all the rays that they may. */
const URGENT_STALENESS = 0.3;
const FRAMES_TO_STILL = 4;
/** New probes are near their light after so many rounds. */
const ROUNDS_TO_FILL = 6;
/** A batch of fewer costs no less. */
const MIN_BUDGET = 2048;
/** Otherwise their light changes slowly, and they wait this long between batches. A small batch leaves a GPU half idle. */
const MAX_PERIOD = 3;
/** `drift` wraps here, so that an f32 holds it exactly enough. */
export const DRIFT_RANGE = 1024;

/** `count` of `total` probes, from `first` on and wrapping around. */
interface Run {
  first: number;
  count: number;
  total: number;
}

/** One frame's work: some of the room's probes, then some of the cascades'. */
export interface ProbeBatch {
  room: Run;
  cascades: Run;
  count: number;
  raysPerProbe: number;
  /** The sum of all changes of the light so far, each as a share of it. */
  drift: number;
  isWatchful: boolean;
  isReshaped: boolean;
}

/** The governor's shares of the budget, and the frames for which nothing has moved. */
export interface Pace {
  share: number;
  restShare: number;
  stillFrames: number;
  /** Whether only rays see the probes, which hides their lag. They then wait twice as long. */
  isCache?: boolean;
}

function relativeChange(a: number, b: number): number {
  return Math.abs(a - b) / Math.max(Math.abs(a), Math.abs(b), 1e-30);
}

/** The largest relative change among the lights' records. */
function lightChange(before: Float32Array, after: Float32Array, spacing: number): number {
  if (before.length !== after.length) return 1;
  const { position, direction, color, coneCosine } = LIGHT.fields;
  const apart = (at: number): number =>
    Math.sqrt(
      (before[at] - after[at]) ** 2 + (before[at + 1] - after[at + 1]) ** 2 + (before[at + 2] - after[at + 2]) ** 2,
    );
  const brightness = (records: Float32Array, at: number): number =>
    Math.abs(luminance(records[at], records[at + 1], records[at + 2]));
  let change = 0;
  for (let at = 0; at < after.length; at += LIGHT.words) {
    const colorAt = at + color.offset;
    const recolored = apart(colorAt) / Math.max(brightness(before, colorAt), brightness(after, colorAt), 1e-30);
    const moved = apart(at + position.offset) / (8 * spacing) + 2 * apart(at + direction.offset);
    // The cone's three fields are read as one vector.
    change = Math.max(change, moved + recolored + apart(at + coneCosine.offset) / 2);
  }
  return change;
}

/** Takes the probes in turn, within a budget. */
export class ProbeSchedule {
  /** Roughly the share of the probes' light that is still out of date. */
  staleness: number = 0;
  private next: number = 0;
  private nextInRoom: number = 0;
  private drift: number = 0;
  private urgentRounds: number = 0;
  private framesSinceBatch: number = 0;
  private framesSinceChange: number = 0;
  private roundsSinceChange: number = 0;
  private roundsSinceReshape: number = 0;
  private roundsSinceSlide: number = 0;
  private seen = {
    version: -1,
    geometryVersion: -1,
    skyVersion: -1,
    place: "",
    sky: 0,
    power: 0,
    lights: new Float32Array() as Float32Array,
  };

  constructor(
    private readonly probeCount: number,
    private readonly spacing: number,
  ) {}

  /** Rounds since the scene last changed. The probes' light may still be moving for a few dozen. */
  get age(): number {
    return this.roundsSinceChange;
  }

  get isResting(): boolean {
    return Math.min(this.roundsSinceChange, this.roundsSinceSlide) >= ROUNDS_TO_REST;
  }

  get place(): string {
    return this.seen.place;
  }

  /** For when many probes are new. */
  hurry(): void {
    this.urgentRounds = ROUNDS_TO_FILL;
  }

  /** Null while the probes rest or wait. `place` changes when a cascade slides. */
  plan(
    tables: SceneTables,
    place: string,
    rayBudget: number,
    room = { count: 0, isNearest: false },
    { share, restShare, stillFrames, isCache }: Pace = { share: 1, restShare: 1, stillFrames: 0 },
  ): ProbeBatch | null {
    const { probeCount, next: first } = this;
    this.observe(tables, place);
    const isStill = Math.min(stillFrames, this.framesSinceChange++) >= FRAMES_TO_STILL;
    const isUrgent = isStill || this.urgentRounds > 0 || this.staleness > URGENT_STALENESS;
    const period = isUrgent ? 1 : Math.min(MAX_PERIOD, Math.round(1 / share)) * (isCache && share < 1 ? 2 : 1);
    if (this.isResting || ++this.framesSinceBatch < period) return null;
    this.framesSinceBatch = 0;
    // Each ray that hits sends a shadow ray.
    const rays = Math.max((isUrgent ? restShare : share) * rayBudget, Math.min(rayBudget, MIN_BUDGET)) / 2;
    const total = probeCount + room.count;
    const raysPerProbe = Math.min(MAX_RAYS, Math.max(MIN_RAYS, RAY_GROUP * Math.floor(rays / total / RAY_GROUP)));
    const affordable = Math.ceil(rays / raysPerProbe);
    const roomShare = Math.max(room.count / total, room.isNearest ? ROOM_SHARE : 0);
    const inRoom = { first: this.nextInRoom % (room.count || 1), total: room.count };
    const roomCount = Math.min(room.count, Math.ceil(affordable * roomShare));
    const count = Math.min(probeCount, Math.max(1, affordable - roomCount));
    this.nextInRoom = inRoom.first + roomCount;
    const isWatchful = this.roundsSinceChange < WATCHFUL_ROUNDS;
    const isReshaped = this.roundsSinceReshape < WATCHFUL_ROUNDS;
    this.staleness *= STALENESS_LEFT ** (count / probeCount);
    this.next = (first + count) % probeCount;
    this.roundsSinceChange += count / probeCount;
    this.roundsSinceReshape += count / probeCount;
    this.roundsSinceSlide += count / probeCount;
    this.urgentRounds -= count / probeCount;
    const runs = { room: { ...inRoom, count: roomCount }, cascades: { first, count, total: probeCount } };
    return { ...runs, count: roomCount + count, raysPerProbe, drift: this.drift, isWatchful, isReshaped };
  }

  private observe({ version, geometryVersion, lights, sky, emitters }: SceneTables, place: string): void {
    const { seen } = this;
    if (place !== seen.place) this.roundsSinceSlide = 0;
    seen.place = place;
    if (version === seen.version) return;
    const now = {
      version,
      geometryVersion,
      skyVersion: sky.version,
      place,
      sky: sky.brightness,
      power: emitters.power,
      lights: lights.copyRecords(),
    };
    const change = Math.max(
      SMALL_CHANGE * (now.skyVersion === seen.skyVersion ? 1 : 10),
      lightChange(seen.lights, now.lights, this.spacing),
      relativeChange(seen.sky, now.sky),
      relativeChange(seen.power, now.power),
    );
    this.drift = (this.drift + Math.min(change, 1)) % DRIFT_RANGE;
    this.staleness = Math.min(this.staleness + change, 1);
    this.roundsSinceChange = this.framesSinceChange = 0;
    if (geometryVersion !== seen.geometryVersion && seen.version >= 0) this.roundsSinceReshape = 0;
    if (seen.version < 0) this.roundsSinceReshape = Infinity;
    this.seen = now;
  }
}
