/** Threads in the builder's workgroups. It is the default limit, but twice that of compatibility mode. */
export const BUILD_THREADS = 256;

export function canBuildOn({ limits }: GPUDevice): boolean {
  return Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX) >= BUILD_THREADS;
}
