import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** The triangles of a .glb file, in its own coordinates. */
export async function readGlb(bytes) {
  const loader = new GLTFLoader().register(() => ({ name: "noTextures", loadTexture: async () => null }));
  const { scene } = await loader.parseAsync(new Uint8Array(bytes).buffer, "");
  scene.updateMatrixWorld();
  const sources = new Map();
  const instances = [];
  scene.traverse(({ isMesh, geometry, matrixWorld }) => {
    if (!isMesh) return;
    if (!sources.has(geometry)) sources.set(geometry, sources.size);
    instances.push({
      geometry: sources.get(geometry),
      transform: matrixWorld.clone().transpose().elements.slice(0, 12),
    });
  });
  return { geometries: [...sources.keys()].map(toArrays), instances };
}

function toArrays({ attributes: { position }, index }) {
  const positions = new Float32Array(3 * position.count);
  for (let i = 0; i < positions.length; i++) positions[i] = position.getComponent(Math.floor(i / 3), i % 3);
  return { positions, indices: index.array.slice() };
}
