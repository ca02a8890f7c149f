import { expect, it } from "vitest";
import { Change, ChangeCursor, ChangeLog } from "../../src/scene/changeLog.js";
import { seededRandom } from "../support/random.js";

it.each([1, 2 ** 31 - 100, 2 ** 40])("tells each cursor what a set of its own would, from position %d", (first) => {
  const random = seededRandom(1);
  const below = (count) => Math.floor(random() * count);
  const log = new ChangeLog();
  log.end = log.unread = first;
  const readers = [Change.Placement, Change.Contents, Change.Source].flatMap((kind) =>
    // The rarest readers fall further behind than the log keeps records.
    [0.3, 0.02, 0.001].map((rate) => ({ kind, rate, cursor: new ChangeCursor(log, kind), expected: new Set() })),
  );
  for (let step = 0; step < 10_000; step++) {
    const [slot, kind] = [below(1 + step / 30), Math.max(0, below(12) - 9)];
    log.add(slot, kind);
    for (const { cursor, expected, ...reader } of readers) {
      if (kind >= reader.kind) expected.add(slot);
      if (random() > reader.rate) continue;
      expect(cursor.hasChanges).toBe(expected.size > 0);
      expect(cursor.take().sort()).toEqual([...expected].sort());
      expected.clear();
    }
  }
});
