import { BufferAttribute, BufferGeometry, DoubleSide, Group, InstancedMesh, Mesh, MeshBasicMaterial } from "three";
import { toMatrixElements, transformsByGeometry, triangleCount } from "../models/model.js";

/** Above this, three-mesh-bvh's SAH build takes more than about 15 s. */
const MAX_TRIANGLES = 2e6;
const MIN_INSTANCED = 20;

export const PEER_SKIPPED = "peer skipped: its build takes over 15 s; checked by a scan in doubles";

export function peerCanBuild(model) {
  return triangleCount(model) <= MAX_TRIANGLES;
}

/** The indices are copied, because three-mesh-bvh reorders them. */
export function toThreeGeometry({ positions, indices }) {
  return new BufferGeometry()
    .setAttribute("position", new BufferAttribute(positions, 3))
    .setIndex(new BufferAttribute(indices.slice(), 1));
}

/** The model as a three.js user would have it: meshes, and an `InstancedMesh` for geometry that is used often. */
export function toThreeScene(model) {
  const root = new Group();
  const material = new MeshBasicMaterial({ side: DoubleSide });
  transformsByGeometry(model).forEach((transforms, index) => {
    const geometry = toThreeGeometry(model.geometries[index]);
    if (transforms.length >= MIN_INSTANCED) {
      const mesh = new InstancedMesh(geometry, material, transforms.length);
      mesh.instanceMatrix.array.set(transforms.flatMap(toMatrixElements));
      root.add(mesh);
      return;
    }
    for (const transform of transforms) {
      const mesh = new Mesh(geometry, material);
      mesh.matrixAutoUpdate = false;
      mesh.matrix.fromArray(toMatrixElements(transform));
      root.add(mesh);
    }
  });
  root.updateMatrixWorld(true);
  return root;
}
