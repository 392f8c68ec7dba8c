import { defineConfig } from "vite";

// The bundle is committed and embedded, so its files keep their names from one build to the next.
export default defineConfig({
  base: "./",
  build: {
    emptyOutDir: true,
    license: { fileName: "licenses.txt" },
    assetsInlineLimit: 0,
    modulePreload: false,
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    rolldownOptions: {
      output: { entryFileNames: "editor.js", chunkFileNames: "[name].js", assetFileNames: "[name][extname]" },
      // "use client" means nothing without a server that renders.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
});
