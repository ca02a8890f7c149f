import { chromium } from "playwright-core";
import { preview } from "vite";
import { inject, onTestFinished } from "vitest";
import { logPageShaders } from "../support/shaderLog.js";

export const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--use-angle=swiftshader",
];

/** In milliseconds. A software driver compiles a large shader for minutes on a busy machine. */
export const LONGEST_WAIT = 200_000;

/** Serves a folder of static files on a free local port, and starts Chromium. By default it is the built playground. */
export async function startSite(folder = inject("site")) {
  const options = { configFile: false, logLevel: "error", appType: "mpa", root: folder, build: { outDir: "." } };
  const server = await preview({ ...options, preview: { host: "127.0.0.1", port: 0 } });
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM_PATH,
    args: SOFTWARE_WEBGPU,
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });

  return {
    /** A page that closes with the test. `problems` collects its errors and warnings, and requests that leave the site. */
    async open(path, { viewport = { width: 480, height: 300 }, beforeLoad = () => {}, ...options } = {}) {
      const address = new URL(path, server.resolvedUrls.local[0]);
      const page = await browser.newPage({ viewport, ...options });
      onTestFinished(() => page.close());
      page.setDefaultTimeout(LONGEST_WAIT);
      await logPageShaders(page);
      const problems = [];
      page.on("pageerror", (error) => problems.push(error.stack));
      page.on("console", (line) => ["error", "warning"].includes(line.type()) && problems.push(line.text()));
      await page.route(
        (url) => url.origin !== address.origin,
        (route) => {
          problems.push(`Requested ${route.request().url()}`);
          return route.abort();
        },
      );
      await page.addInitScript(beforeLoad);
      await page.goto(address.href);
      return { page, problems };
    },
    async stop() {
      await browser.close();
      await server.close();
    },
  };
}
