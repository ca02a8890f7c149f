import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const restrictImports = (files, regex, message) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
});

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
  restrictImports(["src/**"], "^@babylonjs/(?!core/.*(?<!/index)\\.js$)", "Import one Babylon module, by its .js path."),
  restrictImports(["src/{device,shader,bvh,dxr,math}/**"], "^@babylonjs/", "The devices run without Babylon."),
);
