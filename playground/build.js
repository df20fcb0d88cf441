// Builds the page into build/playground. With --serve, it then serves that on loopback.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { context } from "esbuild";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const ROOT = join(HERE, "..");
const OUT = join(ROOT, "build/playground");
const RADC = process.env.RADC ?? join(ROOT, "target/release/radc");

export const radc = (...args) => execFileSync(RADC, args, { cwd: ROOT, encoding: "utf8" });
const read = (path) => readFileSync(join(ROOT, path), "utf8");

/** The sources of std and of the compiler, by their paths. */
function library() {
  const paths = [...read("std.lib").trim().split("\n"), "lib/radc.rad"];
  return Object.fromEntries(paths.map((path) => [path, read(path)]));
}

/** The examples of one file, without the lines that are for the test harness. */
function examples() {
  const files = readdirSync(join(ROOT, "examples")).filter((file) => file.endsWith(".rad"));
  return files.map((file) => {
    const input = `examples/${file.replace(/rad$/, "in")}`;
    return {
      name: file.replace(/\.rad$/, ""),
      source: read(`examples/${file}`).replace(/^\/\/! (stdout|stderr|status|only):.*\n/gm, ""),
      input: existsSync(join(ROOT, input)) ? read(input) : "",
    };
  });
}

/** Builds the page, and gives the bundler that can serve it. */
export async function build() {
  mkdirSync(OUT, { recursive: true });
  radc("build", "lib/radc.rad", "--std", "lib", "--strip", "-o", join(OUT, "radc.wasm"));
  radc("doc", "std.lib", "--target", "wasm32", "-o", join(OUT, "std"));
  writeFileSync(join(OUT, "library.json"), JSON.stringify(library()));
  const bundler = await context({
    absWorkingDir: HERE,
    entryPoints: ["src/index.html", "src/style.css", "src/page.js", "src/worker.js"],
    loader: { ".html": "copy" },
    define: { EXAMPLES: JSON.stringify(examples()) },
    bundle: true,
    format: "esm",
    minify: true,
    outdir: OUT,
  });
  await bundler.rebuild();
  return bundler;
}

/** Serves the page on loopback, and gives its address. */
export async function serve(bundler, port) {
  const server = await bundler.serve({ host: "127.0.0.1", port, servedir: OUT });
  return `http://127.0.0.1:${server.port}/`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const bundler = await build();
  if (process.argv.includes("--serve")) {
    console.log(`The playground is at ${await serve(bundler)}`);
  } else {
    await bundler.dispose();
  }
}
