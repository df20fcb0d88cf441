// Runs a WASI command over files in memory.
import { ConsoleStdout, Directory, File, OpenFile, PreopenDirectory, WASI } from "@bjorn3/browser_wasi_shim";

const encoder = new TextEncoder();

/** The status that radc gives a program that traps. */
const TRAPPED = 101;

/** A folder that holds these texts at these paths. */
export function folderOf(texts) {
  const root = new Map();
  for (const [path, text] of Object.entries(texts)) {
    const parts = path.split("/");
    let folder = root;
    for (const part of parts.slice(0, -1)) {
      if (!folder.has(part)) folder.set(part, new Directory([]));
      folder = folder.get(part).contents;
    }
    folder.set(parts.at(-1), new File(encoder.encode(text)));
  }
  return root;
}

/** Runs a module in a folder, and gives its status. `write` is given each stream's name and text. */
export async function execute(module, { args, folder, input = "", write }) {
  const stream = (name) => {
    const decoder = new TextDecoder();
    return new ConsoleStdout((bytes) => write(name, decoder.decode(bytes, { stream: true })));
  };
  const stdin = new OpenFile(new File(encoder.encode(input)));
  const files = [stdin, stream("stdout"), stream("stderr"), new PreopenDirectory(".", folder)];
  const wasi = new WASI(args, [], files, { debug: false });
  const instance = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: wasi.wasiImport });
  try {
    return wasi.start(instance);
  } catch (error) {
    // The engine reports the end of its own stack as a RangeError.
    if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) throw error;
    write("stderr", `error: ${error.message}\n`);
    return TRAPPED;
  }
}
