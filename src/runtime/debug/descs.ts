import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Address, GeometryDesc } from "../../dxr/descs.js";
import { INSTANCE_DESC_WORDS, InstanceWord, readAddress, type InstanceDesc } from "../../dxr/instanceDescs.js";
import type { Extractor } from "../../accel/extractor.js";

/** A scene as the device was told of it. */
export interface SceneDescs {
  /** The buffer addresses in these descs were only valid during the build. */
  blases: { address: Address; byteLength: number; geometryDescs: readonly GeometryDesc[] }[];
  /** In TLAS order, each with its mesh, or with several if they were merged. */
  instances: (Required<InstanceDesc> & { meshes: AbstractMesh[] })[];
}

export function listDescs({ store, merger, instances: table, hitGroups }: Extractor): SceneDescs {
  const clusters = new Map([...(merger?.clusters ?? [])].map((cluster) => [cluster.address, cluster]));
  const floats = new Float32Array(table.words.buffer);
  const instances = Array.from({ length: table.count }, (_, index) => {
    const at = index * INSTANCE_DESC_WORDS;
    const idAndMask = table.words[at + InstanceWord.IdAndMask];
    const contributionAndFlags = table.words[at + InstanceWord.ContributionAndFlags];
    const contribution = contributionAndFlags & 0xffffff;
    const address = readAddress(table.words, at + InstanceWord.AddressLow);
    const groups = clusters.get(address)?.hitGroups ?? [hitGroups[contribution]];
    return {
      transform: Array.from(floats.subarray(at, at + 12)),
      instanceID: idAndMask & 0xffffff,
      instanceMask: idAndMask >>> 24,
      instanceContributionToHitGroupIndex: contribution,
      flags: contributionAndFlags >>> 24,
      accelerationStructure: address,
      meshes: [...new Set(groups.flatMap((group) => (group ? [group.mesh] : [])))],
    };
  });
  const named = new Set(instances.map((instance) => instance.accelerationStructure));
  const blases = [...store.blases.values(), ...Array.from(clusters.values(), (cluster) => cluster.blas)]
    .filter(({ structure }) => named.has(structure.address))
    .map(({ structure: { address, byteLength }, descs }) => ({ address, byteLength, geometryDescs: descs }));
  return { blases: structuredClone(blases), instances };
}
