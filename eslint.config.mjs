import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "build/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["playground/**"], languageOptions: { globals: globals.browser } },
];
