import fc from "fast-check";
import { expect, it } from "vitest";
import { RangeAllocator } from "../../../src/device/gpu/memory/rangeAllocator.js";

const [START, END] = [3, 200];

it("hands out the first free run, as a map of every unit would", () => {
  const step = fc.record({ size: fc.integer({ min: 1, max: 40 }), freed: fc.option(fc.nat(), { freq: 2 }) });
  const property = fc.property(fc.array(step, { minLength: 50, maxLength: 200 }), (steps) => {
    const allocator = new RangeAllocator(START, END);
    const units = Array(END).fill(".").fill("#", 0, START);
    const live = [];
    for (const { size, freed } of steps) {
      if (freed !== null && live.length > 0) {
        const [range] = live.splice(freed % live.length, 1);
        allocator.free(range.start, range.size);
        units.fill(".", range.start, range.start + range.size);
      } else {
        const start = allocator.allocate(size) ?? -1;
        expect(start).toBe(units.join("").indexOf(".".repeat(size)));
        if (start < 0) continue;
        live.push({ start, size });
        units.fill("#", start, start + size);
      }
      expect(allocator.top).toBe(units.lastIndexOf("#") + 1);
      expect(allocator.used).toBe(live.reduce((sum, range) => sum + range.size, 0));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
