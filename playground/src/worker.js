// Does the page's jobs off its thread. Each posts its text as it comes, and then one summary.
import { execute, folderOf } from "./system.js";

/** How much text one job may send, so that an endless loop cannot swamp the page. */
const MAX_CHARACTERS = 1 << 19;
/** Past this many pieces, they are gathered and sent once in an interval, in milliseconds. */
const PROMPT_PIECES = 1000;
const INTERVAL = 50;

class Stopped extends Error {}

let outbox;

function send(result) {
  postMessage({ pieces: outbox.pieces, ...result });
  outbox.pieces = [];
  outbox.due = performance.now() + INTERVAL;
}

function write(stream, text) {
  const room = MAX_CHARACTERS - outbox.characters;
  outbox.characters += text.length;
  if (outbox.pieces.at(-1)?.stream !== stream) outbox.pieces.push({ stream, text: "" });
  outbox.pieces.at(-1).text += text.slice(0, room);
  if (text.length > room) throw new Stopped("Stopped: the output is too long to show.");
  if (++outbox.count <= PROMPT_PIECES || performance.now() > outbox.due) send({});
}

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: ${response.status} ${response.statusText}`);
  return response;
}

let tools;

async function load() {
  const [compiler, library] = await Promise.all([get("radc.wasm"), get("library.json")]);
  const module = await WebAssembly.compile(await compiler.arrayBuffer());
  return { compiler: module, library: await library.json() };
}

/** Compiles a root file with a compiler. Gives the bytes, and how long that took. */
async function compile(compiler, root, options, texts = {}) {
  const folder = folderOf({ ...tools.library, ...texts });
  const args = ["radc", "build", root, "--std", "lib", "-o", "out", ...options];
  const start = performance.now();
  if ((await execute(compiler, { args, folder, write })) !== 0) {
    throw new Stopped("The program does not compile.");
  }
  return { bytes: folder.get("out").data, time: since(start) };
}

const since = (start) => `${Math.round(performance.now() - start)} ms`;
const size = (bytes) => `${bytes.length.toLocaleString("en")} bytes`;

const compileSource = (source, ...options) =>
  compile(tools.compiler, "main.rad", options, { "main.rad": source });

async function digest(bytes) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

const JOBS = {
  async run({ source, input }) {
    const { bytes, time } = await compileSource(source, "--target", "wasm32");
    const module = await WebAssembly.compile(bytes);
    const start = performance.now();
    const status = await execute(module, { args: ["main"], folder: new Map(), input, write });
    return { summary: `Compiled in ${time}. Ended with status ${status} after ${since(start)}.` };
  },

  async ril({ source }) {
    const { bytes, time } = await compileSource(source, "--target", "wasm32", "--emit", "ril");
    const items = new TextDecoder().decode(bytes).split("\n\n");
    const isOwn = (item) => item.startsWith("fn ") && !/^[^$]*\$"std::/.test(item);
    write("stdout", items.filter(isOwn).join("\n\n"));
    return { summary: `Compiled in ${time}, without optimisation. The functions of std are left out.` };
  },

  async download({ source, target }) {
    const { bytes, time } = await compileSource(source, "--target", target);
    const name = target === "wasm32" ? "main.wasm" : "main";
    return { summary: `Compiled ${name}, ${size(bytes)}, in ${time}.`, file: { name, bytes } };
  },

  async bootstrap() {
    let compiler = tools.compiler;
    const digests = [];
    write("stdout", "Stage 1 is the compiler that this page loaded.\n");
    for (const stage of [2, 3]) {
      const { bytes, time } = await compile(compiler, "lib/radc.rad", ["--target", "wasm32"]);
      digests.push(await digest(bytes));
      write("stdout", `\nStage ${stage - 1} built stage ${stage} in ${time}.\n`);
      write("stdout", `  ${size(bytes)}, SHA-256 ${digests.at(-1).slice(0, 16)}…\n`);
      compiler = await WebAssembly.compile(bytes);
    }
    const isFixed = digests[0] === digests[1];
    const summary = isFixed ? "Stage 2 equals stage 3." : "Stage 2 differs from stage 3.";
    write(isFixed ? "stdout" : "stderr", `\n${summary}\n`);
    return { summary };
  },
};

onmessage = async ({ data }) => {
  outbox = { pieces: [], count: 0, characters: 0, due: 0 };
  let result;
  try {
    tools ??= await load();
    result = await JOBS[data.job](data);
  } catch (error) {
    result = { summary: error instanceof Stopped ? error.message : `Failed: ${error.message}` };
  }
  send(result);
};
