/**
 * Runs in the page before its scripts. It then draws a frame only on `await step()`: a software GPU that is left to
 * draw all the time takes every core, and queues frames that a screenshot must wait for.
 */
export function stepFrames() {
  const nextFrame = requestAnimationFrame.bind(window);
  let waiting = [];
  window.requestAnimationFrame = (callback) => waiting.push(callback);

  const queues = new Set();
  const { submit } = GPUQueue.prototype;
  GPUQueue.prototype.submit = function (commands) {
    queues.add(this);
    submit.call(this, commands);
  };

  window.step = async () => {
    // The first lets the page see a new size.
    await new Promise(nextFrame);
    const time = await new Promise(nextFrame);
    const due = waiting;
    waiting = [];
    for (const callback of due) callback(time);
    for (const queue of queues) await queue.onSubmittedWorkDone();
    await new Promise(nextFrame);
  };
}
