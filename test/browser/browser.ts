import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import webpack from "webpack";
import WebpackDevServer from "webpack-dev-server";

const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--use-angle=swiftshader",
];

/** Builds a webpack config, serves it on a free local port, and starts Chromium. */
export async function startSite(config) {
  // Edits made while the tests run must not change the site.
  const quiet = { watchOptions: { ignored: /./ }, stats: "none", infrastructureLogging: { level: "error" } };
  const compiler = webpack({ ...config, ...quiet });
  const built = new Promise((resolve) => compiler.hooks.done.tap("test", resolve));
  const options = { ...config.devServer, host: "127.0.0.1", port: 0, client: false, webSocketServer: false };
  const server = new WebpackDevServer({ ...options, setupExitSignals: false }, compiler);
  await server.start();
  const stats = await built;
  const origin = `http://127.0.0.1:${server.server.address().port}`;
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM_PATH, args: SOFTWARE_WEBGPU });

  return {
    buildProblems: [...stats.compilation.errors, ...stats.compilation.warnings].join("\n"),
    /** A page that closes with the test. `problems` collects its errors and warnings, and requests that leave the site. */
    async open(path, { viewport = { width: 480, height: 300 }, beforeLoad = () => {} } = {}) {
      const page = await browser.newPage({ viewport });
      onTestFinished(() => page.close());
      page.setDefaultTimeout(100_000);
      const problems = [];
      page.on("pageerror", (error) => problems.push(error.stack));
      page.on("console", (line) => ["error", "warning"].includes(line.type()) && problems.push(line.text()));
      await page.route(
        (url) => url.origin !== origin,
        (route) => {
          problems.push(`Requested ${route.request().url()}`);
          return route.abort();
        },
      );
      await page.addInitScript(beforeLoad);
      await page.goto(origin + path);
      return { page, problems };
    },
    async stop() {
      await browser.close();
      await server.stop();
    },
  };
}
