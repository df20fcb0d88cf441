// Written by `radc build --emit js`. It loads the wasm library beside it, in Node or in a browser.
const LIBRARY = {};

/** What a call throws when the library panics. */
export class Panic extends Error {
  constructor(message, file, line, column) {
    super(`${message} at ${file}:${line}:${column}`);
    Object.assign(this, { name: "Panic", file, line, column });
  }
}

async function bytesOf(source) {
  if (!(source instanceof URL)) return source;
  if (source.protocol === "file:") return (await import("node:fs/promises")).readFile(source);
  const response = await fetch(source);
  if (!response.ok) throw new Error(`cannot load ${source}: status ${response.status}`);
  return response.arrayBuffer();
}

const isSlice = (type) => typeof type === "object";
const isText = (type) => type.array === Uint8Array && !type.mutable;

/** Instantiates the library. `imports` holds its `extern` functions, by module and name. */
export default async function load(
  imports = {},
  source = new URL(encodeURIComponent(LIBRARY.file), import.meta.url),
) {
  let wasm;
  // Growing the memory detaches its views, so none is kept.
  const view = (array, start, length) => new array(wasm.memory.buffer, start >>> 0, length);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const text = (start, length) => decoder.decode(view(Uint8Array, start, length));

  /** Takes a value of a type off the front of a list of wasm values. */
  function lift(type, values) {
    const value = values.shift();
    if (isSlice(type)) {
      const length = values.shift();
      return isText(type) ? text(value, length) : view(type.array, value, length);
    }
    if (type === "bool") return value !== 0;
    if (type === "u32") return value >>> 0;
    return type === "u64" ? BigInt.asUintN(64, value) : value;
  }

  /** The wasm values for a value. A slice is copied into the library's heap, and added to `copies`. */
  function lower(type, value, copies) {
    if (!isSlice(type)) return [type === "bool" ? Number(Boolean(value)) : value];
    const items =
      typeof value === "string" && isText(type) ? new TextEncoder().encode(value) : type.array.from(value);
    const start = wasm.alloc(items.byteLength);
    view(type.array, start, items.length).set(items);
    copies.push({ type, value, start, length: items.length, size: items.byteLength });
    return [start, items.length];
  }

  function call(name, params, result, args) {
    const copies = [];
    const stack = wasm.__stack_pointer.value;
    try {
      const values = [wasm[name](...params.flatMap((type, i) => lower(type, args[i], copies)))].flat();
      for (const { type, value, start, length } of copies.filter(({ type }) => type.mutable)) {
        view(type.array, start, length).forEach((item, i) => (value[i] = item));
      }
      if (!isSlice(result)) return lift(result, values);
      const [start, length] = values;
      const copy = lift(result, values).slice();
      const isArgument = copies.some((arg) => start >= arg.start && start <= arg.start + arg.size);
      const isOwned = result.mutable && result.lasting && start >>> 0 >= heapStart;
      if (isOwned && length > 0 && !isArgument) wasm.free(start);
      return copy;
    } finally {
      // A panic leaves its frames on the stack.
      wasm.__stack_pointer.value = stack;
      for (const { type, start } of copies) if (!type.lasting) wasm.free(start);
    }
  }

  const lines = ["", "", ""];
  const provided = {
    env: {
      abort(message, messageLength, file, fileLength, line, column) {
        throw new Panic(text(message, messageLength), text(file, fileLength), line, column);
      },
      write(stream, start, length) {
        const whole = (lines[stream] + text(start, length)).split("\n");
        lines[stream] = whole.pop();
        whole.forEach((line) => (stream === 1 ? console.log("%s", line) : console.error("%s", line)));
      },
    },
  };
  for (const [module, name, params, result] of LIBRARY.imports) {
    const given = imports[module]?.[name];
    if (given === undefined) continue;
    (provided[module] ??= {})[name] = (...values) => {
      const lowered = lower(result, given(...params.map((type) => lift(type, values))), []);
      return isSlice(result) ? lowered : lowered[0];
    };
  }

  wasm = (await WebAssembly.instantiate(await bytesOf(source), provided)).instance.exports;
  const heapStart = wasm.memory.buffer.byteLength;
  return Object.fromEntries([
    ["memory", wasm.memory],
    ...LIBRARY.statics.map((name) => [name, wasm[name].value >>> 0]),
    ...LIBRARY.exports.map(([name, params, result]) => [name, (...args) => call(name, params, result, args)]),
  ]);
}
