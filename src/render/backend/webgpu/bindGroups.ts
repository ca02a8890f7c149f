import type { Kernel } from "../../../device/gpu/kernels.js";
import type { Binding, Shader } from "../../../shader/module.js";

/** A kernel meets so many sets of images at most: two of history, for each of a few layers and views. */
const KEPT = 16;

function isUniform({ layout }: Binding): boolean {
  return !!layout.buffer && (layout.buffer.type ?? "uniform") === "uniform";
}

/** With dynamic offsets, a bind group lasts though its uniforms are somewhere else in each frame. */
export function withMovingUniforms({ code, bindings }: Shader): Shader {
  const move = (binding: Binding): Binding => ({
    ...binding,
    layout: { buffer: { ...binding.layout.buffer, hasDynamicOffset: true } },
  });
  return { code, bindings: bindings.map((binding) => (isUniform(binding) ? move(binding) : binding)) };
}

/** The latest bind groups of a kernel that has moving uniforms. Making one costs more than the rest of a dispatch. */
export class BindGroups {
  private readonly recent: { key: unknown[]; group: GPUBindGroup }[] = [];

  constructor(
    private readonly kernel: Kernel,
    private readonly shader: Shader,
  ) {}

  /** @param resources Is changed. */
  set(pass: GPUComputePassEncoder, resources: Record<string, GPUBindingResource>): void {
    const { recent } = this;
    const key: unknown[] = [];
    const offsets: number[] = [];
    for (const binding of this.shader.bindings) {
      const resource = resources[binding.name] as GPUBufferBinding;
      const { buffer, offset = 0, size } = binding.layout.buffer ? resource : { buffer: resource };
      const isMoving = isUniform(binding);
      key.push(buffer, isMoving ? 0 : offset, size);
      if (!isMoving) continue;
      offsets.push(offset);
      resources[binding.name] = { buffer: resource.buffer, size };
    }
    const at = recent.findIndex((known) => known.key.every((value, i) => value === key[i]));
    const [found] = at < 0 ? [{ key, group: this.kernel.bind(resources) }] : recent.splice(at, 1);
    if (recent.unshift(found) > KEPT) recent.pop();
    pass.setBindGroup(0, found.group, offsets);
  }
}
