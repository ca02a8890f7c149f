// While the GPU works, Dawn polls it with `setImmediate`. That takes a whole core from a software driver, so it naps.
const { setImmediate, setTimeout } = globalThis;

const isDawnsPoll = (callback) => !callback.name && callback.length === 0 && `${callback}`.includes("[native code]");

globalThis.setImmediate = Object.assign(
  (callback, ...rest) => (isDawnsPoll(callback) ? setTimeout(callback, 1) : setImmediate(callback, ...rest)),
  setImmediate,
);
