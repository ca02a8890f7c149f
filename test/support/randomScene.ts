import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { seededRandom } from "./random.js";
import { addMorph, addSkeleton, createMesh } from "./scenes.js";

/** Makes and edits a scene. Two of these with one seed do the same to their scenes. */
export class RandomScene {
  nodes = [];
  count = 0;

  constructor(scene, seed) {
    this.scene = scene;
    this.random = seededRandom(seed);
    for (let i = this.integer(12); i >= 0; i--) this.edit(Object.keys(additions));
  }

  integer = (end) => Math.floor(this.random() * end);
  signed = (size) => (2 * this.random() - 1) * size;
  choose = (list) => list[this.integer(list.length)];
  vector = (size) => new Vector3(this.signed(size), this.signed(size), this.signed(size));
  scaling = () => Vector3.FromArray([0, 1, 2].map(() => (0.5 + this.random()) * (this.random() < 0.15 ? -1 : 1)));
  matrix = () => Matrix.Compose(this.scaling(), Quaternion.FromEulerVector(this.vector(3)), this.vector(3));
  matrices = (count) => Float32Array.from(Array.from({ length: count }, () => [...this.matrix().m]).flat());
  positions = (count) => Float32Array.from({ length: 3 * count }, () => this.signed(1));

  /** Distinct triangles over `vertexCount` vertices. */
  indices(vertexCount, count) {
    const first = this.integer(vertexCount);
    return Array.from({ length: count }, (_, i) => [i, i + 1, i + 3].map((k) => (first + k) % vertexCount)).flat();
  }

  place(node) {
    node.name = `node ${this.count++}`;
    node.position = this.vector(3);
    node.rotation = this.vector(3);
    node.scaling = this.scaling();
    this.nodes.push(node);
    return node;
  }

  mesh(vertexCount = 8 + this.integer(30)) {
    const mesh = createMesh(this.scene, this.positions(vertexCount), this.indices(vertexCount, vertexCount));
    mesh.setVerticesData("normal", this.positions(vertexCount));
    mesh.setVerticesData("uv", this.positions(vertexCount).slice(vertexCount));
    return this.place(mesh);
  }

  /** Applies one edit and returns its name. */
  edit(names = Object.keys(edits)) {
    const name = this.choose(names);
    const [applies, apply] = edits[name];
    this.nodes = this.nodes.filter((node) => !node.isDisposed());
    const node = this.choose(this.nodes.filter(applies ?? (() => true)));
    if (!node && applies) return this.edit(names);
    apply(this, node);
    return `${name} (${node?.name})`;
  }
}

const any = () => true;
const isMesh = (node) => node.getTotalVertices?.() > 0;
const isSource = (node) => isMesh(node) && !node.isAnInstance;
const isRigid = (node) => isSource(node) && !node.skeleton && !node.morphTargetManager;
const isPlain = (node) => isRigid(node) && !node.hasThinInstances && !node.material && !node.isUnIndexed;
const isHost = (node) => node.hasThinInstances;
const isLoose = (node) => !node.isWorldMatrixFrozen;

const additions = {
  mesh: [null, (s) => s.mesh()],
  group: [null, (s) => s.place(new TransformNode("", s.scene))],
  unindexed: [null, (s) => s.place(createMesh(s.scene, s.positions(12), null))],
  instance: [(node) => isSource(node) && !node.hasThinInstances, (s, mesh) => s.place(mesh.createInstance(""))],
  clone: [(node) => isPlain(node) && isLoose(node), (s, mesh) => s.place(mesh.clone("", null, true))],
  strip: [
    null,
    (s) => {
      const mesh = s.place(createMesh(s.scene, s.positions(7), [0, 1, 2, 3, 4, 5, 6]));
      mesh.material = Object.assign(new StandardMaterial("", s.scene), { fillMode: 7 });
    },
  ],
  thin: [
    null,
    (s) => {
      const mesh = Object.assign(s.mesh(8), { thinInstanceEnablePicking: true });
      mesh.thinInstanceSetBuffer("matrix", s.matrices(1 + s.integer(40)), 16, false);
    },
  ],
  skinned: [null, (s) => addSkeleton(s.mesh())],
  morphed: [null, (s) => addMorph(s.mesh(), (value) => value + s.signed(1))],
};

const edits = {
  ...additions,
  "assign position": [any, (s, node) => (node.position = s.vector(3))],
  "set x": [isLoose, (s, node) => (node.position.x = s.signed(3))],
  "add in place": [isLoose, (s, node) => node.position.addInPlace(s.vector(1))],
  "scale in place": [isLoose, (s, node) => node.scaling.copyFrom(s.scaling())],
  "assign quaternion": [any, (s, node) => (node.rotationQuaternion = Quaternion.FromEulerVector(s.vector(3)))],
  rotate: [isLoose, (s, node) => node.rotate(s.vector(1), s.signed(3))],
  pivot: [isLoose, (s, node) => node.setPivotPoint(s.vector(1))],
  reparent: [
    any,
    (s, node) => (node.parent = s.choose([null, ...s.nodes.filter((to) => to !== node && !to.isDescendantOf(node))])),
  ],
  freeze: [(node) => !node.parent, (s, node) => node.freezeWorldMatrix()],
  "freeze to a matrix": [(node) => !node.getChildren().length, (s, node) => node.freezeWorldMatrix(s.matrix())],
  "edit a frozen matrix": [
    (node) => node.isWorldMatrixFrozen && !node._isDirty && !node.getChildren().length,
    (s, node) => node.getWorldMatrix().copyFrom(s.matrix()),
  ],
  unfreeze: [any, (s, node) => node.unfreezeWorldMatrix()],
  enable: [any, (s, node) => node.setEnabled(s.random() < 0.5)],
  show: [isMesh, (s, mesh) => (mesh.isVisible = !mesh.isVisible)],
  pickable: [isMesh, (s, mesh) => (mesh.isPickable = !mesh.isPickable)],
  dispose: [any, (s, node) => node.dispose()],
  "remove and add": [
    isMesh,
    (s, mesh) => {
      s.scene.removeMesh(mesh);
      s.scene.addMesh(mesh);
    },
  ],
  "update vertices": [isSource, (s, mesh) => mesh.updateVerticesData("position", s.positions(mesh.getTotalVertices()))],
  "update the buffer": [
    isSource,
    (s, mesh) => mesh.getVertexBuffer("position").update(s.positions(mesh.getTotalVertices())),
  ],
  "set vertices": [isPlain, (s, mesh) => mesh.setVerticesData("position", s.positions(mesh.getTotalVertices()), true)],
  "set indices": [
    isPlain,
    (s, mesh) => mesh.setIndices(s.indices(mesh.getTotalVertices(), 4 + s.integer(4)), null, true),
  ],
  "update indices": [
    isPlain,
    (s, mesh) => mesh.updateIndices(s.indices(mesh.getTotalVertices(), mesh.getTotalIndices() / 3)),
  ],
  submeshes: [
    isPlain,
    (s, mesh) => {
      mesh.subMeshes = [];
      new SubMesh(0, 0, mesh.getTotalVertices(), 0, 3, mesh);
      new SubMesh(0, 0, mesh.getTotalVertices(), 6, mesh.getTotalIndices() - 6, mesh);
      mesh.synchronizeInstances();
    },
  ],
  "set a thin matrix": [
    isHost,
    (s, mesh) => mesh.thinInstanceSetMatrixAt(s.integer(mesh.thinInstanceCount), s.matrix()),
  ],
  "add a thin instance": [isHost, (s, mesh) => mesh.thinInstanceAdd(s.matrix())],
  "thin count": [isHost, (s, mesh) => (mesh.thinInstanceCount = 1 + s.integer(mesh.thinInstanceCount))],
  "thin buffer": [isHost, (s, mesh) => mesh.thinInstanceSetBuffer("matrix", s.matrices(1 + s.integer(20)), 16, false)],
  "thin buffer in place": [
    isHost,
    (s, mesh) => {
      mesh._thinInstanceDataStorage.matrixData.set(s.matrices(1));
      if (s.random() < 0.5) mesh.thinInstanceBufferUpdated("matrix");
      else mesh.thinInstancePartialBufferUpdate("matrix", 1, 0);
    },
  ],
  bone: [
    (node) => node.skeleton,
    (s, mesh) => Object.assign(mesh.skeleton.bones[1], { position: s.vector(2), rotation: s.vector(1) }),
  ],
  influence: [
    (node) => isSource(node) && node.morphTargetManager,
    (s, mesh) => (mesh.morphTargetManager.getTarget(0).influence = s.signed(1.5)),
  ],
};

/** Does for a stock scene what its picking needs to be right: fresh matrices, bounds and poses. */
export function refreshForStock(scene) {
  scene.incrementRenderId();
  for (const mesh of scene.meshes) {
    mesh.computeWorldMatrix();
    mesh.skeleton?.prepare(true);
    mesh.geometry?._resetPointsArrayCache();
  }
  for (const mesh of scene.meshes) {
    if (mesh.hasThinInstances) {
      mesh.rawBoundingInfo = null;
      mesh.thinInstanceRefreshBoundingInfo(true);
    } else mesh.refreshBoundingInfo({ applySkeleton: true, applyMorph: true });
  }
}
