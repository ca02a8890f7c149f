import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";

/** The ray through the centre of a pixel of a picture, whose top row is first. */
export function pixelRay(camera, x, y, { width, height }) {
  const inverse = Matrix.Invert(camera.getProjectionMatrix());
  const [near, far] = [0.25, 0.75].map((z) =>
    Vector3.TransformCoordinates(new Vector3(((x + 0.5) / width) * 2 - 1, 1 - ((y + 0.5) / height) * 2, z), inverse),
  );
  const direction = far.subtract(near).normalize();
  direction.scaleInPlace(Math.sign(direction.z) * (camera.getScene().useRightHandedSystem ? -1 : 1));
  const world = camera.getWorldMatrix();
  const start = near.subtract(direction.scale(near.z / direction.z));
  const origin = Vector3.TransformNormal(start, world).addInPlace(camera.position);
  return new Ray(origin, Vector3.TransformNormal(direction, world).normalize(), 1e9);
}
