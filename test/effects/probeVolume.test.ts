import { describe, expect, it } from "vitest";
import { ProbeSchedule } from "../../src/effects/illumination/probeSchedule.js";
import { CASCADE_QUADS, HEADER_QUADS, ProbeVolume, VOLUME_QUADS } from "../../src/effects/illumination/probeVolume.js";
import { seededRandom } from "../support/random.js";

/** Each cascade's box in the world, as shaders get it. */
function boxesOf(volume, eye) {
  const quads = new Float32Array(4 * VOLUME_QUADS);
  volume.write(quads, eye, [0, 0, 0], 1);
  expect(quads.every(Number.isFinite)).toBe(true);
  return volume.cascades.map((_, index) => {
    const [x, y, z, spacing, ...counts] = quads.subarray(4 * (HEADER_QUADS + index * CASCADE_QUADS));
    return { spacing, low: [x, y, z], high: [x, y, z].map((low, axis) => low + (counts[axis] - 1) * spacing) };
  });
}

const holds = ({ low, high }, point) => point.every((x, axis) => x >= low[axis] && x <= high[axis]);

describe("the probe volume", () => {
  it("covers any box with a bounded number of probes, and keeps its finest around the camera", () => {
    const random = seededRandom(3);
    for (let i = 0; i < 200; i++) {
      const scale = 10 ** (6 * random() - 2);
      const sides = [0, 1, 2].map(() => (random() < 0.1 ? 0 : scale * 10 ** (-2 * random())));
      const low = sides.map(() => scale * (random() - 0.5));
      const high = low.map((x, axis) => x + sides[axis]);
      const eye = low.map((x, axis) => x + random() * sides[axis]);
      const volume = new ProbeVolume([...low, ...high], scale * random() ** 4, null);
      const boxes = boxesOf(volume, eye);
      expect(volume.probeCount).toBeLessThan(20_000);
      expect(holds(boxes.at(-1), low) && holds(boxes.at(-1), high)).toBe(true);
      expect(boxes.every((box) => holds(box, eye))).toBe(true);
    }
  });

  it("fits a room in any unit, and follows the camera through a town", () => {
    for (const unit of [0.01, 1, 1000]) {
      expect(new ProbeVolume([0, 0, 0, 6 * unit, 3 * unit, 8 * unit], 4 * unit, null).cascades).toHaveLength(1);
    }
    const town = new ProbeVolume([0, 0, 0, 2000, 40, 2000], 8, null);
    expect(boxesOf(town, [900, 2, 300])[0].spacing).toBeCloseTo(1);
    expect(town.placeFor([900, 2, 300])).not.toBe(town.placeFor([903, 2, 300]));
    expect(new ProbeVolume([0, 0, 0, 6, 3, 8], 4, 0.125).cascades[0].spacing).toBe(0.125);
  });
});

describe("the probe schedule", () => {
  const stillTables = () => ({
    version: 1,
    geometryVersion: 1,
    lights: { copyRecords: () => [] },
    sky: { version: 1, brightness: 1 },
    emitters: { power: 0 },
  });

  it("reaches every probe in turn within its budget, rests in a still scene, and wakes at a change", () => {
    const tables = stillTables();
    const schedule = new ProbeSchedule(1000, 1);
    const visits = new Array(1000).fill(0);
    let drift;
    for (let batch; (batch = schedule.plan(tables, "", 38_400)); drift = batch.drift) {
      expect(2 * batch.count * batch.raysPerProbe).toBeLessThanOrEqual(38_400);
      for (let i = 0; i < batch.count; i++) visits[(batch.cascades.first + i) % 1000]++;
    }
    expect(Math.max(...visits) - Math.min(...visits)).toBeLessThanOrEqual(1);
    expect(Math.min(...visits)).toBeGreaterThan(100);
    tables.version++;
    tables.sky.brightness = 2;
    expect(schedule.plan(tables, "", 38_400).drift - drift).toBeCloseTo(0.5);
  });
});
