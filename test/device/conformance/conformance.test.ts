// The rules of DXR, by number, on both back ends. It is one file so that each shader is compiled once.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { RayFlags, RayQuery } from "../../../src/device/index.js";
import { buildTests } from "./builds.js";
import { copyTests, expectToMove } from "./copies.js";
import { errorTests } from "./errors.js";
import { geometryTests } from "./geometry.js";
import { gpuOnlyTests } from "./gpuOnly.js";
import { hardInputTests } from "./hardInputs.js";
import { instanceTests } from "./instances.js";
import { toRayDesc } from "./queryScript.js";
import { rayQueryTests } from "./rayQuery.js";
import { useRig } from "./rig.js";
import { expectEveryRuleTested } from "./rules.js";
import { BACK_RAY, layers, R } from "./shapes.js";
import { sharedCornerTests } from "./sharedCorners.js";
import { damageTests } from "./storedData.js";
import { storedSceneTests } from "./storedScene.js";
import { LEGAL_FLAGS, traversalTests } from "./traversal.js";
import { updateTests } from "./updates.js";
import { watertightTests } from "./watertight.js";

const cpu = useRig("cpu");
const gpu = useRig("gpu");

describe.each(["cpu", "gpu"])("%s", (backend) => {
  const rig = { cpu, gpu }[backend];
  describe("geometry", () => geometryTests(rig));
  describe("instances", () => instanceTests(rig));
  describe("builds", () => buildTests(rig));
  describe("updates", () => updateTests(rig));
  describe("copies", () => copyTests(rig));
  describe("stored scenes", () => storedSceneTests(rig));
  describe("damage", () => damageTests(rig));
  describe("traversal", () => traversalTests(rig));
  describe("RayQuery", () => rayQueryTests(rig));
  describe("shared corners", () => sharedCornerTests(rig));
  describe("errors", () => errorTests(rig));
  describe("hard inputs", () => hardInputTests(rig));
  describe("watertightness", () => watertightTests(rig));
});

describe("gpu, from imported buffers", () => {
  beforeAll(() => void (gpu.isResident = true));
  afterAll(() => void (gpu.isResident = false));
  describe("geometry", () => geometryTests(gpu));
  describe("instances", () => instanceTests(gpu));
});

describe("gpu only", () => gpuOnlyTests(gpu));

describe("cpu only", () => {
  const glass = () => cpu.scene(cpu.triangles(layers(0, 1, 0.5), { flags: 0 }));

  it("Q3 E21: a query's own flags join those of the trace, and the union must be legal", () => {
    const tlas = glass();
    const unionOf = (own, flags) => {
      const query = new RayQuery(own);
      query.traceRayInline(tlas, flags, 0xff, toRayDesc(R));
      return query.rayFlags();
    };
    expect(unionOf(RayFlags.ForceOpaque, RayFlags.CullBackFacingTriangles)).toBe(0x11);
    expect(() => unionOf(RayFlags.ForceOpaque, RayFlags.CullOpaque)).toThrow(/flags.*exclude/);
    for (const flags of LEGAL_FLAGS) {
      if (flags & RayFlags.SkipClosestHitShader) expect(() => unionOf(0, flags)).toThrow(/SkipClosestHitShader/);
      else expect(unionOf(flags & 0xf0, flags & ~0xf0)).toBe(flags);
    }
  });

  it("Q17: queries that take turns do not disturb each other", () => {
    const tlas = glass();
    const queries = [R, BACK_RAY.with(2, 10)].map((ray) => {
      const query = new RayQuery();
      query.traceRayInline(tlas, 0, 0xff, toRayDesc(ray));
      return query;
    });
    const seen = [[], []];
    for (let turn = 0; turn < 8; turn++) {
      if (queries[turn % 2].proceed()) seen[turn % 2].push(queries[turn % 2].candidateTriangleRayT());
    }
    expect(seen.map((ts) => ts.sort((a, b) => a - b))).toEqual([
      [2, 2.5, 3],
      [9, 9.5, 10],
    ]);
  });
});

describe("between back ends", () => {
  it("B39 B40: from the CPU to the GPU", () => expectToMove(cpu, gpu));
  it("B39 B40: from the GPU to the CPU", () => expectToMove(gpu, cpu));
});

expectEveryRuleTested();
