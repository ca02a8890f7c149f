import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gpuErrors } from "./gpu.js";
import { geometricMean } from "./timing.js";

const COLUMNS = ["Row", "Plugin", "Peer", "Ratio", "Target", "Answers", "Note"];

const numbers = new Intl.NumberFormat("en-US", {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

export function format(value) {
  return numbers.format(value);
}

/** Adds `ratio` (above 1 is better; only where the answers agree) and `met`. */
function judge(row) {
  const { value, peer, unit, answers, minRatio, atLeast, atMost } = row;
  const agree = answers?.agree ?? true;
  const ratio =
    row.ratio ?? (peer === undefined || !agree ? undefined : unit.endsWith("/s") ? value / peer : peer / value);
  let met;
  if (minRatio !== undefined && ratio !== undefined) met = ratio >= minRatio;
  if (atLeast !== undefined) met = agree && value >= atLeast;
  if (atMost !== undefined) met = agree && value <= atMost;
  return { ...row, ratio, met, failed: row.error !== undefined || !agree };
}

function cells({ name, value, peer, unit, ratio, minRatio, atLeast, atMost, met, answers, note, error }) {
  const show = (figure, prefix = "", suffix = ` ${unit}`) =>
    figure === undefined ? "" : prefix + format(figure) + suffix;
  const target = show(minRatio, "", "x") + show(atLeast, "≥ ") + show(atMost, "≤ ");
  const differing = answers?.differing ? ` (${format(answers.differing)} of ${format(answers.total)} differ)` : "";
  return [
    name,
    error === undefined ? show(value) : "FAILED",
    show(peer),
    show(ratio, "", "x"),
    target + (met === undefined ? "" : met ? " met" : " MISSED"),
    answers ? (answers.agree ? "agree" : "DISAGREE") + differing : "",
    (error ?? note ?? "").replace(/[\s|]+/g, " ").slice(0, 300),
  ];
}

const line = (values) => `| ${values.join(" | ")} |`;

/** Prints each row as it is measured and keeps bench.md and bench.json current, so that a crash loses nothing. */
export class Report {
  constructor(folder, hardware) {
    mkdirSync(folder, { recursive: true });
    Object.assign(this, { folder, hardware, tables: [], markdown: "" });
    for (const [key, value] of Object.entries(hardware)) this.print(`- ${key}: ${value}`);
  }

  get failed() {
    return this.tables.some(({ rows }) => rows.some((row) => row.failed));
  }

  table(title) {
    this.tables.push({ title, rows: [] });
    this.print(`\n### ${title}\n\n${line(COLUMNS)}\n|---|--:|--:|--:|---|---|---|`);
  }

  /**
   * Adds what `measure` returns: `{ value, unit, peer?, answers?, note? }` and at most one target out of `minRatio`,
   * `atLeast` and `atMost`. A unit that ends in "/s" is a rate; of anything else, less is better.
   */
  async row(name, measure) {
    return this.guard(name, async () => {
      const result = await measure();
      if (gpuErrors.length > 0) throw new Error(gpuErrors[0]);
      return this.add({ name, ...result });
    });
  }

  /** Runs `work`, and turns an error into a failed row. */
  async guard(name, work) {
    try {
      return await work();
    } catch (error) {
      gpuErrors.length = 0;
      return this.add({ name, error: error.message, stack: error.stack });
    }
  }

  /** The geometric mean of the rows' ratios, if all `expected` rows have one, with the lowest beside it. */
  mean(rows, expected, minRatio) {
    const rated = rows.filter(({ ratio }) => ratio).sort((a, b) => a.ratio - b.ratio);
    if (rated.length !== expected) return;
    const note = `lowest: ${rated[0].name}, ${format(rated[0].ratio)}x`;
    this.add({ name: "geometric mean", ratio: geometricMean(rated.map(({ ratio }) => ratio)), minRatio, note });
  }

  add(measured) {
    const row = judge(measured);
    if (this.tables.length === 0) this.table("Set-up");
    this.tables.at(-1).rows.push(row);
    this.print(line(cells(row)));
    return row;
  }

  print(text) {
    console.log(text);
    this.markdown += `${text}\n`;
    writeFileSync(join(this.folder, "bench.md"), this.markdown);
    writeFileSync(
      join(this.folder, "bench.json"),
      JSON.stringify({ hardware: this.hardware, tables: this.tables }, null, 1),
    );
  }
}
