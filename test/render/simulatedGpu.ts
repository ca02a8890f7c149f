// A render loop on a simulated GPU and display, which feeds the governor's timer and law. Times are in milliseconds.
import { FrameTimer } from "../../src/render/frame/frameTimer.js";
import { GovernorLaw } from "../../src/render/frame/governorLaw.js";
import { seededRandom } from "../support/random.js";

/** The share of pixels on a grid of whole strides. */
export const staircase = (share) => 1 / Math.ceil(1 / Math.sqrt(share) - 1e-9) ** 2;

/** When the main thread could hear that a frame was done. */
export const NOTICES = {
  prompt: (done) => done + 0.2,
  "4 ms timers": (done, random) => done + 1 + 4 * random(),
  "a frame late": (done) => done + 17,
  "at vsync": (done) => Math.ceil((done + 2) / (1000 / 60)) * (1000 / 60) - 0.01,
  "every 100 ms": (done) => Math.ceil(done / 100) * 100,
};

/**
 * A frame costs `(rest + overhead + rays * shape(share)) * slowdown(frame)`, or only `rest` if it is idle.
 * Returns each frame's share, GPU time and the time since the one before was finished.
 */
export function simulate({
  frames = 1500,
  target = 60,
  hertz = 60,
  rest = 3,
  overhead = 3,
  rays = 40,
  shape = staircase,
  slowdown = (_frame) => 1,
  script = (_frame) => 2,
  hitch = (_frame) => 0,
  pause = (_frame) => 0,
  isIdle = (_frame) => false,
  notice = NOTICES.prompt,
  noise = 0.05,
  inFlight = 3,
  /** The script waits for its own frame, as one that reads pixels does. */
  blocks = false,
  seed = 1,
}) {
  const random = seededRandom(seed);
  const vary = (time) => time * (1 + noise * (2 * random() - 1));
  const [law, timer] = [new GovernorLaw(blocks, overhead > 0), new FrameTimer()];
  law.setPeriod(1000 / target);
  const [log, notices] = [[], []];
  let [now, lastDone] = [0, 0];
  for (let frame = 0; frame < frames; frame++) {
    const free = now;
    now = Math.max(now + pause(frame), log[frame - inFlight]?.done ?? 0);
    // A loop that has missed a vsync goes on at once.
    const vsync = hertz && (Math.floor(((log[frame - 1]?.began ?? 0) * hertz) / 1000 + 1e-6) + 1) * (1000 / hertz);
    const began = (now = Math.max(now, vsync));
    while (notices[0]?.at <= now) notices[0].finish(Math.max(notices.shift().at, free));
    const [epoch, sample] = timer.collect() ?? [];
    if (epoch === -1) law.observeIdle(sample);
    else if (epoch === law.epoch) law.observe(sample);

    const { share } = law;
    const gpu = vary((rest + (isIdle(frame) ? 0 : overhead + rays * shape(share))) * slowdown(frame)) + hitch(frame);
    now += vary(script(frame));
    const done = Math.max(now, lastDone) + gpu;
    if (blocks) now = done;
    const finish = timer.submit(isIdle(frame) ? -1 : law.epoch, began, now);
    if (finish) notices.push({ at: Math.max(notice(done, random), notices.at(-1)?.at ?? 0), finish });
    log.push({ share, gpu, began, done, interval: done - lastDone });
    lastDone = done;
  }
  return log;
}

export const meanOf = (log, field) => log.reduce((sum, frame) => sum + frame[field], 0) / log.length;

/** How often the share changed, and how often it turned round. */
export function countChanges(shares) {
  const steps = shares.map((share, i) => Math.sign(share - (shares[i - 1] ?? share))).filter(Boolean);
  return { changes: steps.length, reversals: steps.filter((step, i) => i > 0 && step !== steps[i - 1]).length };
}
