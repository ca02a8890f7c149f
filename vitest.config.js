import { defineConfig } from "vitest/config";

const wgsl = {
  name: "wgsl",
  transform: (source, id) => (id.endsWith(".wgsl") ? `export default ${JSON.stringify(source)};` : null),
};

export default defineConfig({
  plugins: [wgsl],
  test: { include: ["test/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 120_000 },
});
