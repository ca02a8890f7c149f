import { BufferAttribute, BufferGeometry, DoubleSide, Group, InstancedMesh, Mesh, MeshBasicMaterial } from "three";
import { toMatrixElements, transformsByGeometry, triangleCount } from "../models/model.js";

const MIN_INSTANCED = 20;

/** Why three-mesh-bvh sits a model out, if it does. Its SAH build takes 2 to 4 s for each million triangles. */
export function peerAbsence(model, { withPeer, peerTriangles }) {
  if (!withPeer) return "no peer; checked by a scan in doubles";
  if (triangleCount(model) > peerTriangles) return "peer skipped for its long build; checked by a scan in doubles";
  return undefined;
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
