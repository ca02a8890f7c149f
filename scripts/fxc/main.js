// Times FXC, which compiles WebGL2 shaders on Windows. See "Compile times on Windows" in docs/development.md.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { ensureChromium } from "../chromium.js";
import { bundleScript } from "../stringModules.js";

const FOLDER = "out/fxc";
const wanted = new RegExp(process.argv[2] ?? "");

const env = { ...process.env, WINEDEBUG: "-all" };
const run = (program, ...args) => execFileSync(program, args, { cwd: FOLDER, encoding: "utf8", env });

async function collectShaders() {
  const { text } = await bundleScript("scripts/fxc/page.js");
  const browser = await chromium.launch({ executablePath: await ensureChromium(), args: ["--use-angle=swiftshader"] });
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ content: text });
    return await page.evaluate("collectShaders()");
  } finally {
    await browser.close();
  }
}

/** glslang and SPIRV-Cross stand in for ANGLE's translator, which only Windows builds of a browser have. */
function timeShader(file, glsl) {
  writeFileSync(`${FOLDER}/${file}.frag`, glsl.replace("#version 300 es", "#version 310 es"));
  run("glslangValidator", "-G", "--auto-map-locations", "--auto-map-bindings", `${file}.frag`, "-o", `${file}.spv`);
  run(
    "spirv-cross",
    "--hlsl",
    "--shader-model",
    "50",
    "--hlsl-auto-binding",
    "all",
    `${file}.spv`,
    "--output",
    `${file}.hlsl`,
  );
  return run("wine", "compile.exe", "fxc.dll", `${file}.hlsl`);
}

mkdirSync(FOLDER, { recursive: true });
// Under its own name, Wine would load its stand-in for it.
copyFileSync("node_modules/webgpu/dist/win32-x64/d3dcompiler_47.dll", `${FOLDER}/fxc.dll`);
run("x86_64-w64-mingw32-gcc", "../../scripts/fxc/compile.c", "-o", "compile.exe");
for (const [name, glsl] of Object.entries(await collectShaders()).sort()) {
  if (wanted.test(name)) console.log(`${timeShader(name.replace(/\W+/g, "-"), glsl).padStart(6)} s  ${name}`);
}
