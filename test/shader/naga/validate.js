// Runs in Deno, whose WebGPU is Firefox's. Reads a list of shaders. Prints a line of JSON that says whether it makes
// pipelines, and then one for each shader: Naga's message, or null.
/* global Deno */
const adapter = await navigator.gpu.requestAdapter();
if (!adapter) throw new Error("Deno finds no WebGPU adapter");
// Limits are Dawn's to check, since it knows which of them each test has raised.
const requiredLimits = {};
for (const name in adapter.limits) requiredLimits[name] = adapter.limits[name];
const device = await adapter.requestDevice({ requiredLimits });

// Naga writes a kernel's native code only for a pipeline, and has faults there too. SwiftShader would take minutes.
const makesPipelines = !adapter.info.description.includes("SwiftShader");
console.log(makesPipelines);

for (const code of await new Response(Deno.stdin.readable).json()) {
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  for (const [, entryPoint] of makesPipelines ? code.matchAll(/@compute\b[^{]*?\bfn (\w+)/g) : []) {
    device.createComputePipeline({ layout: "auto", compute: { module, entryPoint } });
  }
  console.log(JSON.stringify((await device.popErrorScope())?.message ?? null));
}
