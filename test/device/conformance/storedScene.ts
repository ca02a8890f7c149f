import { expect, it } from "vitest";
import { BuildFlags, readSerializedAddresses, remapSerializedAddresses } from "../../../src/device/index.js";
import { A, layers, moved, R, range, scaling, translation, UNIT_BOX } from "./shapes.js";
import * as version1 from "./storedVersion1.js";

const FLAGS = BuildFlags.AllowUpdate | BuildFlags.AllowCompaction;
const row = (z) => range(12).flatMap((x) => moved(A, x, 0, z));

/** The inputs from which the stored fixtures were made. */
export const storedInputs = {
  triangles: (rig, z = 0) => {
    const odd = { flags: 2, indices: Uint16Array.of(0, 1, 2, 0, 0, 1, 3, 4, 5), transform: translation(0, 0, -1) };
    return rig.blasInputs([rig.triangles(row(z)), rig.triangles([...A.with(6, NaN), ...A], odd)], FLAGS);
  },
  boxes: (rig) => rig.blasInputs(rig.boxes([...moved(UNIT_BOX, 5, 0, 0), ...UNIT_BOX], { flags: 1 }), FLAGS),
  top: (rig, triangles, boxes) => {
    const mirrored = { transform: scaling(-2, 1, 1), instanceID: 7, instanceContributionToHitGroupIndex: 9, flags: 2 };
    return rig.tlasInputs(
      [{ blas: triangles, instanceMask: 1 }, {}, { blas: triangles, ...mirrored }, { blas: boxes, instanceMask: 2 }],
      FLAGS,
    );
  },
};

export function storedSceneTests(rig) {
  it.each([[1, version1]])("B39 B40: a scene stored in format version %i opens", async (_, fixture) => {
    const { device } = rig;
    const [triangles, boxes] = [fixture.triangles, fixture.boxes].map((text) =>
      device.deserialize(Buffer.from(text, "base64")),
    );
    const top = Buffer.from(fixture.top, "base64");
    const [oldTriangles] = readSerializedAddresses(top);
    remapSerializedAddresses(top, (address) => (address === oldTriangles ? triangles : boxes).address);
    const tlas = device.deserialize(top);

    expect(await rig.corners(triangles)).toEqual([
      row(0),
      [...A.map(() => NaN), 0, 0, -1, 0, 0, -1, 0, 1, -1, ...layers(-1)],
    ]);
    expect(await rig.hit(tlas, R.with(0, 11.25))).toMatchObject({ t: 2, primitiveIndex: 11, frontFace: true });
    expect(await rig.query(tlas, { ray: R.with(0, -0.5) })).toMatchObject({
      candidates: [{ t: 1, geometryIndex: 1, primitiveIndex: 2 }],
      committed: { t: 2, instanceIndex: 2, instanceID: 7, instanceContributionToHitGroupIndex: 9, frontFace: false },
    });
    const { candidates } = await rig.query(tlas, { mask: 2 });
    expect(candidates).toMatchObject([{ instanceIndex: 3, primitiveIndex: 1, nonOpaque: false }]);

    device.update(triangles, storedInputs.triangles(rig, 4));
    device.update(boxes, storedInputs.boxes(rig));
    device.update(tlas, storedInputs.top(rig, triangles, boxes));
    expect((await rig.hit(tlas, R.with(0, 11.25))).t).toBe(6);
  });
}
