import { runInSliceAsync } from "../../../device/cpu/slices.js";
import { sourceOf, type Shader } from "../../../shader/module.js";
import { resolve, type Kernel, type Resources } from "../backend.js";
import type { GlContext, GlImage } from "./glContext.js";
import { Module } from "../../../shader/glsl/module.js";
import { vector } from "../../../shader/glsl/types.js";
import { sleepAsync } from "../../sleep.js";

const HEAD = "#version 300 es\nprecision highp float;\nprecision highp int;\n";
const ONE_TRIANGLE = `${HEAD}void main() { gl_Position = vec4(4 * ivec2(gl_VertexID & 1, gl_VertexID >> 1) - 1, 0, 1); }`;
const POLL_MILLISECONDS = 8;

/** A kernel compiled as a fragment shader. Its `main` gets the texel as its id. */
class LinkedProgram {
  readonly outputs: readonly string[];
  private readonly module: Module;
  private readonly handle: WebGLProgram;
  private readonly shaders: WebGLShader[];
  private locations: Map<string, WebGLUniformLocation | null> | null = null;

  constructor(
    private readonly context: GlContext,
    private readonly name: string,
    private readonly shader: Shader,
  ) {
    const { gl } = context;
    const module = (this.module = new Module(sourceOf(shader)));
    const id = { code: "uvec3(gl_FragCoord.xy, 0)", type: vector("uint", 3) };
    const { code } = module.call("main", [id]);
    const clears = [...module.outputs.values()].map(({ code, type }) => `${code} = ${type.glsl}(0);\n`);
    this.outputs = [...module.outputs.keys()];
    this.handle = gl.createProgram();
    this.shaders = [
      this.compile(gl.VERTEX_SHADER, ONE_TRIANGLE),
      this.compile(gl.FRAGMENT_SHADER, `${HEAD}${module.glsl}\nvoid main() {\n${clears.join("")}${code};\n}`),
    ];
    gl.linkProgram(this.handle);
  }

  async prepareAsync(): Promise<void> {
    const { gl, engine } = this.context;
    const parallel = engine.getCaps().parallelShaderCompile;
    while (parallel && gl.getProgramParameter(this.handle, parallel.COMPLETION_STATUS_KHR) === false) {
      await sleepAsync(POLL_MILLISECONDS);
    }
    this.locate();
  }

  draw(resources: Resources, rectangle: readonly number[]): void {
    const { context, module } = this;
    const find = (name: string): object =>
      resolve(
        this.shader.bindings.find((one) => one.name === name)!,
        resources,
      );
    const { gl } = context;
    const locations = this.locate();
    context.borrow(() => {
      context.useProgram(this.handle);
      for (const [name, { type }] of module.uniforms) {
        const { buffer, byteOffset, byteLength } = find(name) as ArrayBufferView;
        const words = new Uint32Array(4 * Math.ceil(byteLength / 16));
        words.set(new Uint32Array(buffer, byteOffset, byteLength / 4));
        if (type.scalar === "uint") gl.uniform4uiv(locations.get(name)!, words);
        else gl.uniform4fv(locations.get(name)!, new Float32Array(words.buffer));
      }
      [...module.samplers.keys()].forEach((name, index) => {
        gl.uniform1i(locations.get(name)!, context.bindTexture(find(name) as GlImage, index));
      });
      context.draw(
        this.outputs.map((name) => find(name) as GlImage),
        rectangle,
      );
    });
  }

  dispose(): void {
    const { gl } = this.context;
    gl.deleteProgram(this.handle);
    for (const shader of this.shaders) gl.deleteShader(shader);
  }

  private compile(stage: GLenum, source: string): WebGLShader {
    const { gl } = this.context;
    const shader = gl.createShader(stage)!;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(this.handle, shader);
    return shader;
  }

  private locate(): Map<string, WebGLUniformLocation | null> {
    if (this.locations) return this.locations;
    const { handle, module } = this;
    const { gl } = this.context;
    if (!gl.getProgramParameter(handle, gl.LINK_STATUS) && !gl.isContextLost()) {
      const log = gl.getShaderInfoLog(this.shaders[1]) || gl.getProgramInfoLog(handle);
      throw new Error(`WebGL could not compile the shader "${this.name}": ${log}`);
    }
    const bindings = [...module.uniforms, ...module.samplers];
    return (this.locations = new Map(bindings.map(([name, { code }]) => [name, gl.getUniformLocation(handle, code)])));
  }
}

/** Translating is slow, so it waits until the kernel is prepared or first runs. */
export class GlProgram implements Kernel {
  private linked: LinkedProgram | null = null;
  private isDisposed: boolean = false;

  constructor(
    private readonly context: GlContext,
    private readonly name: string,
    private readonly shader: Shader,
  ) {}

  private get program(): LinkedProgram {
    return (this.linked ??= new LinkedProgram(this.context, this.name, this.shader));
  }

  async prepareAsync(): Promise<void> {
    await runInSliceAsync(() => this.isDisposed || this.program.prepareAsync());
  }

  dispatch(resources: Resources, _workgroups: unknown, rows?: readonly [number, number]): void {
    const { width, height } = (resources[this.program.outputs[0]] as GlImage).desc;
    const [firstRow, rowCount] = rows ?? [0, height];
    this.draw(resources, [0, firstRow, width, rowCount]);
  }

  draw(resources: Resources, rectangle: readonly number[]): void {
    this.program.draw(resources, rectangle);
  }

  dispose(): void {
    this.isDisposed = true;
    this.linked?.dispose();
  }
}
