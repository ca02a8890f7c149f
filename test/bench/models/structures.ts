import { BuildFlags, Format, GeometryFlags, StructureType } from "../../../src/dxr/enums.js";
import { packInstanceDescs } from "../../../src/dxr/instanceDescs.js";

/** Copies a geometry to the device. `inputs(flags)` are its build inputs. */
export function uploadGeometry(device, { positions, indices, uvs }) {
  const buffers = [device.createBuffer(positions), device.createBuffer(indices)];
  const triangles = {
    vertexFormat: Format.R32G32B32_FLOAT,
    vertexCount: positions.length / 3,
    vertexBuffer: { startAddress: buffers[0].address, strideInBytes: 12 },
    indexFormat: indices instanceof Uint16Array ? Format.R16_UINT : Format.R32_UINT,
    indexCount: indices.length,
    indexBuffer: buffers[1].address,
  };
  const geometryDescs = [{ flags: uvs ? GeometryFlags.None : GeometryFlags.Opaque, triangles }];
  return { buffers, inputs: (flags) => ({ type: StructureType.BottomLevel, flags, geometryDescs }) };
}

export function packInstances({ instances }, blases) {
  return packInstanceDescs(
    instances.map(({ geometry, transform }) => ({
      transform,
      instanceMask: 0xff,
      accelerationStructure: blases[geometry].address,
    })),
  );
}

/** Builds a model through `/dxr`: one BLAS for each geometry, with these `BuildFlags`, and a TLAS. */
export function buildModel(device, model, flags = BuildFlags.None) {
  const geometries = model.geometries.map((geometry) => uploadGeometry(device, geometry));
  const blases = geometries.map(({ inputs }) => device.build(inputs(flags)));
  const descs = device.createBuffer(packInstances(model, blases));
  const topInputs = { type: StructureType.TopLevel, numDescs: model.instances.length, instanceDescs: descs.address };
  const tlas = device.build(topInputs);
  const owned = [tlas, ...blases, descs, ...geometries.flatMap(({ buffers }) => buffers)];
  return { tlas, blases, geometries, topInputs, dispose: () => owned.forEach((item) => item.dispose()) };
}

/** Puts another model's vertices in the buffers of `built`. */
export function writeVertices(device, built, { geometries }) {
  built.geometries.forEach(({ buffers }, i) => device.writeBuffer(buffers[0].address, geometries[i].positions));
}
