import { Encoding } from "../../../../dxr/formats.js";
import { bufferBinding, declareConstants } from "../../../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../../../shader/module.js";
import * as records from "../records.js";

const { jobRecord, geometryRecord, taskRecord, mergeRecord } = records;

/** The host's plan and constants, as build kernels read them. */
export const planRecords: ShaderModule = wgsl(
  declareConstants("", records) +
    declareConstants("ENCODING_", Encoding) +
    [jobRecord, geometryRecord, taskRecord, mergeRecord].map((record) => record.code).join(""),
  [
    { ...bufferBinding("dispatch", "Dispatch", "uniform"), layout: { buffer: { hasDynamicOffset: true } } },
    bufferBinding("plan", "array<u32>", "read"),
  ],
);
