import { highWord } from "../../common/addresses.js";
import type { AddressSpace } from "../../common/addressSpace.js";
import { viewRange, type BufferRange } from "../../common/baseBuffer.js";
import { POINTER_BYTES, resolveInstancePointer } from "../../common/resolveInputs.js";
import { INSTANCE_DESC_BYTES } from "../../../dxr/instanceDescs.js";
import type { Commands } from "../commands.js";
import { getKernel, type Kernel } from "../kernels.js";
import type { GpuBuffer } from "../memory/gpuBuffer.js";
import type { PagedBuffer } from "../memory/pagedBuffer.js";
import { BINDING_ALIGNMENT, roundDown, UNIFORM_USAGE } from "../webgpu.js";
import { pagesModule } from "../../../shader/declarations.js";
import { link } from "../../../shader/module.js";
import { pack, recordOf } from "../../../shader/records.js";
import shader from "./gatherInstances.wgsl";
import type { InputArena } from "./inputArena.js";

const MAX_WORKGROUPS = 4096;

/** Turns an array of pointers into an array of descs in the arena, and returns its byte offset. */
export function gatherInstances<C>(
  commands: Commands,
  arena: InputArena,
  pointers: BufferRange<GpuBuffer>,
  space: AddressSpace<GpuBuffer, C>,
): number {
  const count = pointers.byteLength / POINTER_BYTES;
  const descs = new Uint8Array(count * INSTANCE_DESC_BYTES);
  // WebGPU has no pointers, so every buffer that one may point into takes a dispatch.
  const targets = new Set<GpuBuffer>();
  if (pointers.buffer.bytes) {
    const words = viewRange(pointers, Uint32Array);
    for (let i = 0; i < count; i++) {
      const desc = resolveInstancePointer(words, i, space);
      if (desc?.buffer.bytes) descs.set(viewRange(desc, Uint8Array), i * INSTANCE_DESC_BYTES);
      else if (desc) targets.add(desc.buffer);
    }
  } else {
    for (const buffer of space.buffers.values()) if (!buffer.isImported) targets.add(buffer);
  }
  const descsAt = arena.captureBytes(descs);
  if (targets.size === 0) return descsAt;

  const pointersAt = arena.capture(pointers);
  arena.upload();
  const kernel = gatherKernel(commands.gpu, arena.memory);
  const { bindingLimit } = commands;
  for (const target of targets) {
    // Windows overlap, so that no desc is cut in two.
    for (
      let offset = 0;
      offset + INSTANCE_DESC_BYTES <= target.byteLength;
      offset += bindingLimit - BINDING_ALIGNMENT
    ) {
      const size = roundDown(Math.min(target.byteLength - offset, bindingLimit), 4);
      const values = pack(recordOf(shader, "Gather"), {
        pointers: pointersAt / 4,
        descs: descsAt / 4,
        count,
        addressHigh: highWord(target.address),
        addressLow: offset,
        byteLength: size,
      });
      const gather = commands.createBuffer("gather", values.byteLength, UNIFORM_USAGE);
      commands.write(gather, 0, values);
      commands.retire(gather);
      const source = { buffer: target.gpuBuffer, offset, size };
      const resources = { ...arena.memory.resources, source, gather: { buffer: gather } };
      commands.guard(() => kernel.run(commands.encoder, resources, Math.min(Math.ceil(count / 256), MAX_WORKGROUPS)));
    }
  }
  return descsAt;
}

function gatherKernel(gpu: GPUDevice, inputs: PagedBuffer): Kernel {
  return getKernel(gpu, "gather instances", () =>
    link(shader, pagesModule(inputs.view("u32", inputs.pages.length), "read_write")),
  );
}
