/**
 * The members of Babylon's objects that following a scene rests on: the private ones, and those that are wrapped.
 * Classes are checked at start-up; a node's fields, and classes that are not imported, when the scene first has one.
 */
export const REQUIRED = {
  Scene: "pick pickWithRay multiPick multiPickWithRay addGeometry",
  Ray: "intersectsMesh",
  Vector3: "_isDirty",
  Quaternion: "_isDirty",
  Matrix: "updateFlag markAsUpdated",
  Node: "markAsDirty _syncParentEnabledState isVisible inheritVisibility",
  TransformNode:
    "_markAsDirtyInternal setPivotMatrix billboardMode infiniteDistance freezeWorldMatrix unfreezeWorldMatrix " +
    "resetLocalMatrix",
  AbstractMesh: "intersects _markSubMeshesAsAttributesDirty _setMaterial visibility checkCollisions",
  Mesh:
    "sideOrientation thinInstanceSetMatrixAt thinInstanceSetBuffer thinInstanceBufferUpdated " +
    "thinInstancePartialBufferUpdate thinInstanceCount forcedInstanceCount",
  mesh: "_scene _isDirty _cache _parentUpdateId _childUpdateId _transformToBoneReferal _thinInstanceDataStorage",
  SubMesh: "resetDrawCache intersects",
  Geometry: "setVerticesBuffer updateIndices removeVerticesData dispose",
  Buffer: "update updateDirectly",
  Skeleton: "_markAsDirty _isDirty _numBonesWithLinkedTransformNode",
  Bone: "linkTransformNode",
  MorphTargetManager: "addTarget removeTarget synchronize",
  MorphTarget: "influence setPositions",
};

/** What this Babylon has been found to lack. While there is anything, no signal is trusted. */
export const missingMembers = new Set<string>();

/** Returns whether nothing is missing so far. */
export function checkMembers(objects: { [kind in keyof typeof REQUIRED]?: object }): boolean {
  for (const [kind, object] of Object.entries(objects)) {
    for (const name of REQUIRED[kind as keyof typeof REQUIRED].split(" ")) {
      if (object && !(name in object)) missingMembers.add(`${kind}.${name}`);
    }
  }
  return missingMembers.size === 0;
}
