import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["ts/keyward.d.ts"]),
  js.configs.recommended,
  { languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: ["ts/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
