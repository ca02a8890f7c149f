// Runs the scripts of queryScript.ts through the WGSL library. One shader with run-time flags serves every test.
import { lowerFirst, SHARED_SET, withDefaults } from "./queryScript.js";

const SCRIPT_WORDS = 20;
const MAX_CANDIDATES = 48;
const HIT_FLOATS = 3 + Object.values(SHARED_SET).reduce((sum, size) => sum + size);
const CANDIDATE_FLOATS = 5 + HIT_FLOATS;
const RESULT_FLOATS = 14 + HIT_FLOATS + MAX_CANDIDATES * CANDIDATE_FLOATS;

/** Matrices are put in the order of their HLSL rows, which are WGSL's columns. */
function putHit(prefix, isTriangle) {
  const put = ([name, size]) => {
    const value = `rayQuery${prefix}${name}(&q)`;
    return size === 1 ? `put(f32(${value}));` : `put${size === 3 ? "3" : name.slice(-3)}(${value});`;
  };
  return `${Object.entries(SHARED_SET).map(put).join("\n")}
    if (${isTriangle}) {
      let weights = rayQuery${prefix}TriangleBarycentrics(&q);
      put3(vec3f(weights, f32(rayQuery${prefix}TriangleFrontFace(&q))));
    }`;
}

const SHADER = /* wgsl */ `
struct Script {
  origin: vec3f, tMin: f32, direction: vec3f, tMax: f32, ts: vec3f, tStep: f32,
  flags: u32, mask: u32, commit: u32, tCount: u32, stopAfter: u32, abort: u32, reuse: u32,
}
@group(0) @binding(0) var<storage> scripts: array<Script>;
@group(0) @binding(1) var<storage, read_write> results: array<f32>;
var<private> cursor: u32;
fn put(x: f32) { results[cursor] = x; cursor++; }
fn put3(v: vec3f) { put(v.x); put(v.y); put(v.z); }
fn put4(v: vec4f) { put3(v.xyz); put(v.w); }
fn put3x4(m: mat3x4f) { put4(m[0]); put4(m[1]); put4(m[2]); }
fn put4x3(m: mat4x3f) { put3(m[0]); put3(m[1]); put3(m[2]); put3(m[3]); }

@compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= arrayLength(&scripts)) { return; }
  let script = scripts[id.x];
  let start = id.x * ${RESULT_FLOATS}u;
  var q: RayQuery;
  var count = 0u;
  var proceedsAgain = false;
  // Every trace shares one call of rayQueryProceed, since each call is compiled anew.
  for (var isWarmUp = script.reuse != 0u; ; isWarmUp = false) {
    var ray = RayDescriptor(script.origin, script.tMin, script.direction, script.tMax);
    if (isWarmUp) { ray = RayDescriptor(vec3f(0.25, 0.5, -2), 0, vec3f(0, 0, 1), 100); }
    rayQueryTraceRayInline(&q, select(script.flags, RAY_FLAG_NONE, isWarmUp), select(script.mask, 0xffu, isWarmUp), ray);
    cursor = start;
    put(f32(rayQueryCommittedStatus(&q)));
    put(rayQueryCommittedRayT(&q));
    if (script.abort != 0u && script.stopAfter == 0u) { rayQueryAbort(&q); }
    var hasEnded = false;
    loop {
      let hasCandidate = rayQueryProceed(&q);
      if (isWarmUp) {
        if (hasCandidate) { rayQueryCommitNonOpaqueTriangleHit(&q); }
        break;
      }
      if (hasEnded) { proceedsAgain = hasCandidate; break; }
      if (!hasCandidate) { hasEnded = true; continue; }

      let record = start + ${14 + HIT_FLOATS}u + min(count, ${MAX_CANDIDATES - 1}u) * ${CANDIDATE_FLOATS}u;
      let isTriangle = rayQueryCandidateType(&q) == CANDIDATE_NON_OPAQUE_TRIANGLE;
      results[record] = f32(rayQueryCandidateType(&q));
      results[record + 1u] = rayQueryCommittedRayT(&q);
      if (isTriangle) { results[record + 3u] = rayQueryCandidateTriangleRayT(&q); }
      else { results[record + 4u] = f32(rayQueryCandidateProceduralPrimitiveNonOpaque(&q)); }
      cursor = record + 5u;
      ${putHit("Candidate", "isTriangle")}
      let primitive = rayQueryCandidatePrimitiveIndex(&q);
      if (((script.commit >> (primitive % 32u)) & 1u) != 0u) {
        for (var i = 0u; i < select(script.tCount, 2u, isTriangle); i++) {
          if (isTriangle) { rayQueryCommitNonOpaqueTriangleHit(&q); }
          else { rayQueryCommitProceduralPrimitiveHit(&q, script.ts[i] + script.tStep * f32(primitive)); }
        }
      }
      results[record + 2u] = rayQueryCommittedRayT(&q);
      count++;
      if (count == script.stopAfter) {
        if (script.abort == 0u) { break; }
        rayQueryAbort(&q);
      }
    }
    if (!isWarmUp) { break; }
  }
  cursor = start + 2u;
  let status = rayQueryCommittedStatus(&q);
  put3(vec3f(f32(count), f32(proceedsAgain), f32(rayQueryRayFlags(&q))));
  put(f32(status));
  put(rayQueryCommittedRayT(&q));
  put3(rayQueryWorldRayOrigin(&q));
  put(rayQueryRayTMin(&q));
  put3(rayQueryWorldRayDirection(&q));
  if (status != COMMITTED_NOTHING) { ${putHit("Committed", "status == COMMITTED_TRIANGLE_HIT")} }
}`;

export function computePipeline(gpu, code) {
  return gpu.createComputePipelineAsync({ layout: "auto", compute: { module: gpu.createShaderModule({ code }) } });
}

/** Runs a pipeline with `buffers` in group 0 and, if given, `sceneEntries` in group 1. */
export function dispatch(gpu, pipeline, workgroups, buffers, sceneEntries) {
  const encoder = gpu.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  const groups = [buffers.map((buffer, binding) => ({ binding, resource: { buffer } })), sceneEntries];
  groups.forEach((entries, group) => {
    if (entries) pass.setBindGroup(group, gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries }));
  });
  pass.dispatchWorkgroups(workgroups);
  pass.end();
  gpu.queue.submit([encoder.finish()]);
}

function packScripts(scripts) {
  const words = new Uint32Array(scripts.length * SCRIPT_WORDS);
  const floats = new Float32Array(words.buffer);
  scripts.map(withDefaults).forEach(({ ray, ts, tStep, flags, mask, commit, stopAfter, abort, reuse }, i) => {
    floats.set([...ray, ts[0], ts[1], ts[2], tStep], i * SCRIPT_WORDS);
    words.set([flags, mask, commit, ts.length, stopAfter, +abort, +reuse], i * SCRIPT_WORDS + 12);
  });
  return words;
}

function unpackHit(floats, isTriangle) {
  const hit = {};
  let at = 0;
  for (const [name, size] of Object.entries(SHARED_SET)) {
    hit[lowerFirst(name)] = size === 1 ? floats[at] : [...floats.subarray(at, at + size)];
    at += size;
  }
  return isTriangle ? { ...hit, u: floats[at], v: floats[at + 1], frontFace: floats[at + 2] === 1 } : hit;
}

function unpackResult(floats) {
  const [initialStatus, initialT, count, proceedsAgain, rayFlags, status, t] = floats;
  if (count > MAX_CANDIDATES) throw new Error(`${count} candidates are more than the test shader records`);
  const candidates = Array.from({ length: count }, (_, i) => {
    const record = floats.subarray(14 + HIT_FLOATS + i * CANDIDATE_FLOATS);
    const [type, tBefore, tAfter, t, nonOpaque] = record;
    const own = type === 0 ? { t } : { nonOpaque: nonOpaque === 1 };
    return { type, tBefore, tAfter, ...own, ...unpackHit(record.subarray(5), type === 0) };
  });
  return {
    initial: { status: initialStatus, t: initialT },
    rayFlags,
    worldRay: [...floats.subarray(7, 14)],
    candidates,
    status,
    t,
    committed: status === 0 ? null : { t, ...unpackHit(floats.subarray(14), status === 1) },
    proceedsAgain: proceedsAgain === 1,
  };
}

const programs = new WeakMap();

export async function runShaderQueries(device, tlas, scripts) {
  if (!programs.has(device)) {
    // One page halves the time that SwiftShader takes to compile every accessor.
    const library = device.createRayQueryLibrary({ group: 1, pages: 1 });
    programs.set(device, { library, pipeline: await computePipeline(device.gpu, library.code + SHADER) });
  }
  const { library, pipeline } = programs.get(device);
  const input = device.createBuffer(packScripts(scripts));
  const output = device.createBuffer(4 * RESULT_FLOATS * scripts.length);
  const buffers = [input.gpuBuffer, output.gpuBuffer];
  dispatch(device.gpu, pipeline, Math.ceil(scripts.length / 32), buffers, library.getBindGroupEntries(tlas));
  const results = new Float32Array(await device.readBufferAsync(output.address, output.byteLength));
  input.dispose();
  output.dispose();
  return scripts.map((_, i) => unpackResult(results.subarray(i * RESULT_FLOATS)));
}
