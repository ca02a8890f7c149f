import { afterEach, expect, it } from "vitest";

const RULE_COUNTS = { G: 21, I: 12, B: 45, T: 28, Q: 17, E: 23 };
const RULES = Object.entries(RULE_COUNTS).flatMap(([letter, count]) =>
  Array.from({ length: count }, (_, i) => `${letter}${i + 1}`),
);

/** The rules in the manual's table of what has no meaning on WebGPU. */
export const NO_MEANING = "G1 G4 G19 B1 B3 B7 B8 B17 B35 B10 B33 B41 B40 T15 T26 T27 T28 Q3".split(" ");

/** Instance descs that a shader writes. */
const GPU_ONLY = ["I12"];

/**
 * Call this last in the file. A rule counts on a back end once a test whose name starts with its number has run
 * there, made an assertion and passed.
 */
export function expectEveryRuleTested() {
  const asserting = new Set();
  afterEach(({ task }) => void (expect.getState().assertionCalls !== 0 && asserting.add(task)));
  const rulesOf = (task) => {
    if (task.tasks) return task.tasks.flatMap(rulesOf);
    const counts = asserting.has(task) && task.result.state === "pass";
    return (counts && task.name.match(/^([GIBTQE]\d+ ?)+(?=: )/)?.[0].split(" ")) || [];
  };

  it("every rule and worked example has passed on both back ends", ({ task }) => {
    const untested = {};
    for (const backend of ["cpu", "gpu"]) {
      const suites = task.file.tasks.filter(({ name }) => name.startsWith(backend) || name === "between back ends");
      const covered = new Set([...suites.flatMap(rulesOf), ...NO_MEANING, ...(backend === "cpu" ? GPU_ONLY : [])]);
      expect(
        [...covered].filter((rule) => !RULES.includes(rule)),
        "unknown rules",
      ).toEqual([]);
      untested[backend] = RULES.filter((rule) => !covered.has(rule));
    }
    expect(untested).toEqual({ cpu: [], gpu: [] });
  });
}
