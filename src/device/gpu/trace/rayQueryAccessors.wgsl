// The accessors that a candidate and the committed hit share. The library has this file twice, with STAGE and FOUND
// replaced for each. A 3x4 matrix holds the rows as its columns, for `vec4f(p, 1) * m`; a 4x3 is for `m * vec4f(p, 1)`.

import "./rayQuery.wgsl";
import "./traceRay.wgsl";

fn rayQuerySTAGEInstanceIndex(q: ptr<function, RayQuery>) -> u32 {
  return rtInstanceIndex(FOUND, (*q).search.tlas);
}

fn rayQuerySTAGEInstanceID(q: ptr<function, RayQuery>) -> u32 {
  return rtLoadInstanceFields(FOUND.instance).x & RT_LOW_24;
}

fn rayQuerySTAGEInstanceContributionToHitGroupIndex(q: ptr<function, RayQuery>) -> u32 {
  return rtLoadInstanceFields(FOUND.instance).y & RT_LOW_24;
}

fn rayQuerySTAGEGeometryIndex(q: ptr<function, RayQuery>) -> u32 {
  return rtLoadFlags(FOUND.record) & RT_LOW_24;
}

fn rayQuerySTAGEPrimitiveIndex(q: ptr<function, RayQuery>) -> u32 {
  return rtLoadPrimitiveIndex(FOUND.record);
}

fn rayQuerySTAGETriangleBarycentrics(q: ptr<function, RayQuery>) -> vec2f {
  return FOUND.barycentrics;
}

fn rayQuerySTAGETriangleFrontFace(q: ptr<function, RayQuery>) -> bool {
  return rtFrontFace(FOUND.isFront, rtLoadInstanceFields(FOUND.instance).y >> 24u);
}

// The triangle's three corners in object space, as columns.
fn rayQuerySTAGETriangleObjectPositions(q: ptr<function, RayQuery>) -> mat3x3f {
  return rtLoadCorners(FOUND.record);
}

fn rayQuerySTAGEObjectRayOrigin(q: ptr<function, RayQuery>) -> vec3f {
  return rtObjectRay(FOUND.instance, (*q).search.origin, (*q).search.direction)[0];
}

fn rayQuerySTAGEObjectRayDirection(q: ptr<function, RayQuery>) -> vec3f {
  return rtObjectRay(FOUND.instance, (*q).search.origin, (*q).search.direction)[1];
}

fn rayQuerySTAGEObjectToWorld3x4(q: ptr<function, RayQuery>) -> mat3x4f {
  return rtLoadRows(FOUND.instance);
}

fn rayQuerySTAGEObjectToWorld4x3(q: ptr<function, RayQuery>) -> mat4x3f {
  return transpose(rtLoadRows(FOUND.instance));
}

fn rayQuerySTAGEWorldToObject3x4(q: ptr<function, RayQuery>) -> mat3x4f {
  return rtWorldToObject(FOUND.instance);
}

fn rayQuerySTAGEWorldToObject4x3(q: ptr<function, RayQuery>) -> mat4x3f {
  return transpose(rtWorldToObject(FOUND.instance));
}
