import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["dist", "test-results"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { ...hooks.configs["recommended-latest"], files: ["src/**"] },
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector:
            ":matches(Identifier, JSXIdentifier)[name=/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/]",
          message: "Users' text is never markup.",
        },
      ],
    },
  },
  { files: ["src/**"], rules: { "react-hooks/exhaustive-deps": "error" } },
);
