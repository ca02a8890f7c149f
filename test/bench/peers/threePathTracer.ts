import * as THREE from "three/webgpu";
import { raiseClocks } from "../harness/clocks.js";
import { elapsed } from "../harness/timing.js";
import { createRenderer, createTracer, KERNELS, toThreeCamera } from "./threeRenderer.js";

/** The same triangles, camera and sun as a Babylon scene of one grey material has. */
function toThree(source, aspect) {
  const scene = new THREE.Scene();
  const { albedoColor } = source.meshes.find((mesh) => mesh.material).material;
  const color = new THREE.Color(...albedoColor.asArray());
  const material = new THREE.MeshPhysicalMaterial({
    color,
    roughness: 1,
    specularIntensity: 0,
    side: THREE.DoubleSide,
  });
  for (const mesh of source.meshes.filter(({ geometry }) => geometry)) {
    const geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(Float32Array.from(mesh.getVerticesData("position")), 3))
      .setIndex(new THREE.BufferAttribute(Uint32Array.from(mesh.getIndices()), 1))
      .applyMatrix4(new THREE.Matrix4().fromArray(mesh.computeWorldMatrix(true).m));
    geometry.computeVertexNormals();
    scene.add(new THREE.Mesh(geometry, material));
  }
  const sun = new THREE.DirectionalLight(0xffffff, source.lights[0].intensity);
  sun.position.fromArray(source.lights[0].direction.negate().asArray());
  scene.add(sun);
  return { scene, camera: toThreeCamera(source.activeCamera, aspect) };
}

/** Compiles three-gpu-pathtracer's two WebGPU kernels. The result measures their millions of paths a second, best first. */
export async function preparePeerPaths(source, [width, height], bounces) {
  const renderer = await createRenderer([width, height]);
  const gpu = renderer.backend.device;
  const { scene, camera } = toThree(source, width / height);
  const run = async (tracer, frames) => {
    for (let i = 0; i < frames; i++) tracer.renderSample();
    await gpu.queue.onSubmittedWorkDone();
    return (await tracer.getSampleCountsAsync()).avg;
  };
  const tracers = {};
  for (const kernel of KERNELS) {
    const tracer = (tracers[kernel] = createTracer(renderer, kernel, bounces));
    tracer.setScene(scene, camera);
    await run(tracer, 1);
  }
  return async (frames) => {
    const rates = [];
    for (const [kernel, tracer] of Object.entries(tracers)) {
      for (tracer.frameBudget of [width * height, 4 * width * height]) {
        const before = await run(tracer, frames);
        await raiseClocks(gpu);
        let after;
        const ms = await elapsed(async () => (after = await run(tracer, frames)));
        rates.push({ rate: ((after - before) * width * height) / ms / 1000, kernel });
      }
    }
    return rates.sort((a, b) => b.rate - a.rate);
  };
}
