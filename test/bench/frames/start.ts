// What the start of effects does to a scene that is being drawn. It runs on either engine.
const LIT_FRAMES = 10;
const FRAME_MILLISECONDS = 16;

/** Records the time between the turns of the event loop, which is the length of whatever ran between them. */
function watchBlocks(now) {
  let [last, longest] = [now(), 0];
  const mark = () => {
    const time = now();
    [last, longest] = [time, Math.max(longest, time - last)];
  };
  const timer = setInterval(mark, 0);
  return { mark, stop: () => (mark(), clearInterval(timer), longest) };
}

/**
 * Calls `add` while frames are drawn. Gives the longest block until some frames after all is ready, and the time to the
 * first of those.
 */
export async function timeStart(scene, add, now = () => performance.now()) {
  const engine = scene.getEngine();
  const { mark, stop } = watchBlocks(now);
  engine.customAnimationFrameRequester = {
    requestAnimationFrame: (draw) => +setTimeout(() => (mark(), draw(), mark()), FRAME_MILLISECONDS),
    cancelAnimationFrame: clearTimeout,
  };
  const nextFrame = () => new Promise((resolve) => engine.onEndFrameObservable.addOnce(resolve));
  const draw = () => scene.render();
  const start = now();
  engine.runRenderLoop(draw);
  const added = add();
  await Promise.all(added.map((one) => one.whenReadyAsync?.()));
  await nextFrame();
  const firstLit = now() - start;
  for (let frame = 0; frame < LIT_FRAMES; frame++) await nextFrame();
  engine.stopRenderLoop(draw);
  return { longest: stop(), firstLit, added };
}
