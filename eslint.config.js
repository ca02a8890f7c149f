import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

/** From the top down. A layer imports only from those below it; `cpu` and `gpu` do not import each other. */
const LAYERS = [
  ["index.ts", "pure.ts"],
  ["effects", "queries"],
  ["picking"],
  ["scene"],
  ["engine"],
  ["device.ts"],
  ["cpu", "gpu"],
  ["base"],
  ["bvh"],
  ["dxr"],
];
const FIRST_LAYER_WITHOUT_BABYLON = LAYERS.findIndex((layer) => layer.includes("device.ts"));

const isFile = (name) => name.endsWith(".ts");

function importRules(name, depth) {
  const banned = LAYERS.slice(0, depth + 1)
    .flat()
    .filter((other) => other !== name)
    .map((other) => (isFile(other) ? other.replace(".ts", "\\.js$") : `${other}/`));
  const toSource = isFile(name) ? "\\./" : "(\\.\\./)+";
  const patterns = [
    depth >= FIRST_LAYER_WITHOUT_BABYLON
      ? { regex: "^@babylonjs/", message: "The devices and everything below them run without Babylon." }
      : { regex: "^@babylonjs/(?!core/.*(?<!/index)\\.js$)", message: "Import one Babylon module, by its .js path." },
  ];
  if (depth > 0) patterns.push({ regex: `^${toSource}(${banned.join("|")})`, message: "Imports run downward only." });
  return {
    files: [isFile(name) ? `src/${name}` : `src/${name}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
}

export default defineConfig(
  globalIgnores(["dist", "out", ".gpu"]),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: { "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }] },
  },
  { files: ["**/*.{js,mjs}"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["{src,playground}/**/*.ts"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/explicit-module-boundary-types": "error",
    },
  },
  {
    files: ["{src,playground}/**/*.ts"],
    ignores: ["src/engine/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "MemberExpression[object.type!='ThisExpression']:matches([property.name=/^_/], [property.value=/^_/]), ObjectPattern > Property[key.name=/^_/]",
          message: "Only src/engine touches Babylon's underscore members.",
        },
      ],
    },
  },
  LAYERS.flatMap((layer, depth) => layer.map((name) => importRules(name, depth))),
);
