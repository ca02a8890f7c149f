// Every number is D3D12's own.

/** `D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE`. */
export enum StructureType {
  TopLevel = 0,
  BottomLevel = 1,
}

/** `D3D12_RAYTRACING_GEOMETRY_TYPE`. */
export enum GeometryType {
  Triangles = 0,
  ProceduralPrimitiveAabbs = 1,
}

/** `D3D12_RAYTRACING_GEOMETRY_FLAGS`. */
export enum GeometryFlags {
  None = 0,
  Opaque = 0x1,
  NoDuplicateAnyHitInvocation = 0x2,
}

/** The `DXGI_FORMAT` values that vertices and indices may have. */
export enum Format {
  UNKNOWN = 0,
  R32G32B32_FLOAT = 6,
  R16G16B16A16_FLOAT = 10,
  R16G16B16A16_UNORM = 11,
  R16G16B16A16_SNORM = 13,
  R32G32_FLOAT = 16,
  R10G10B10A2_UNORM = 24,
  R8G8B8A8_UNORM = 28,
  R8G8B8A8_SNORM = 31,
  R16G16_FLOAT = 34,
  R16G16_UNORM = 35,
  R16G16_SNORM = 37,
  R32_UINT = 42,
  R8G8_UNORM = 49,
  R8G8_SNORM = 51,
  R16_UINT = 57,
}

/** `D3D12_RAYTRACING_INSTANCE_FLAGS`. */
export enum InstanceFlags {
  None = 0,
  TriangleCullDisable = 0x1,
  TriangleFrontCounterclockwise = 0x2,
  ForceOpaque = 0x4,
  ForceNonOpaque = 0x8,
}

/** `D3D12_ELEMENTS_LAYOUT`. */
export enum ElementsLayout {
  Array = 0,
  ArrayOfPointers = 1,
}

/** `D3D12_RAYTRACING_ACCELERATION_STRUCTURE_BUILD_FLAGS`. */
export enum BuildFlags {
  None = 0,
  AllowUpdate = 0x01,
  AllowCompaction = 0x02,
  PreferFastTrace = 0x04,
  PreferFastBuild = 0x08,
  MinimizeMemory = 0x10,
  PerformUpdate = 0x20,
}

/** `D3D12_RAY_FLAGS`. */
export enum RayFlags {
  None = 0,
  ForceOpaque = 0x001,
  ForceNonOpaque = 0x002,
  AcceptFirstHitAndEndSearch = 0x004,
  SkipClosestHitShader = 0x008,
  CullBackFacingTriangles = 0x010,
  CullFrontFacingTriangles = 0x020,
  CullOpaque = 0x040,
  CullNonOpaque = 0x080,
  SkipTriangles = 0x100,
  SkipProceduralPrimitives = 0x200,
}

/** HLSL's `COMMITTED_STATUS`. */
export enum CommittedStatus {
  Nothing = 0,
  TriangleHit = 1,
  ProceduralPrimitiveHit = 2,
}

/** HLSL's `CANDIDATE_TYPE`. */
export enum CandidateType {
  NonOpaqueTriangle = 0,
  ProceduralPrimitive = 1,
}

/** `D3D12_DRIVER_MATCHING_IDENTIFIER_STATUS`. */
export enum MatchingIdentifierStatus {
  CompatibleWithDevice = 0,
  Unrecognized = 2,
  IncompatibleVersion = 3,
}
