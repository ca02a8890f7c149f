import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const restrictImports = (files, ...patterns) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns }] },
});
const oneModule = {
  regex: "^@babylonjs/(?!core/.*(?<!/index)\\.js$)",
  message: "Import one Babylon module, by its .js path.",
};
const noBabylon = { regex: "^@babylonjs/", message: "The devices run without Babylon." };
const noLayout = {
  regex: "bvh/layout",
  importNamePattern: "Word$|^Layout$|^LEAF_|^EMPTY_",
  message: "Only the codecs in src/bvh and src/device/gpu/codec know the layout of nodes and leaves.",
};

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
    // A demo imports nothing of the playground, so playground/demos.ts checks what its `main` returns.
    files: ["playground/demos/*.ts"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true, allowedNames: ["main"] }],
    },
  },
  {
    files: ["{src,playground}/**/*.ts"],
    ignores: ["src/babylon/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "MemberExpression[object.type!='ThisExpression']:matches([property.name=/^_/], [property.value=/^_/]), ObjectPattern > Property[key.name=/^_/]",
          message: "Only src/babylon touches Babylon's underscore members.",
        },
      ],
    },
  },
  restrictImports(["src/**"], oneModule, noLayout),
  restrictImports(["src/{device,shader,dxr,math}/**"], noBabylon, noLayout),
  restrictImports(["src/bvh/**", "src/device/gpu/{codec/*,shaderConstants}.ts"], noBabylon),
);
