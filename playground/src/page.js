// Connects the buttons, the editor and the worker.
/* global EXAMPLES */
import { Editor } from "./editor.js";

const DRAFT = "radc-playground-draft";

const element = (id) => document.getElementById(id);
const [examples, input, output, stop] = ["examples", "input", "output", "stop"].map(element);
const editor = new Editor(element("editor"), { run: () => element("run").click(), changed: save });

let worker;

/** Keeps the text over a reload, where the browser allows that. */
function save() {
  try {
    localStorage.setItem(DRAFT, JSON.stringify({ source: editor.text, input: input.value }));
  } catch (error) {
    element("status").textContent = `This text will not outlast the page: ${error.message}`;
  }
}

function draft() {
  try {
    return JSON.parse(localStorage.getItem(DRAFT));
  } catch {
    return null;
  }
}

function show(program) {
  input.value = program.input;
  editor.text = program.source;
}

function setBusy(isBusy, status) {
  stop.disabled = !isBusy;
  document.querySelectorAll(".job").forEach((button) => (button.disabled = isBusy));
  element("status").textContent = status;
}

function print({ stream, text }) {
  if (output.lastChild?.className !== stream) {
    output.append(Object.assign(document.createElement("span"), { className: stream }));
  }
  output.lastChild.append(text);
}

/** Where the errors so far first point into the program, and what they first say. */
function firstProblem() {
  const errors = Array.from(output.querySelectorAll(".stderr"), (span) => span.textContent).join("");
  const place = errors.match(/\bmain\.rad:([1-9]\d*):([1-9]\d*)/);
  if (place === null) return undefined;
  const message = errors.split("\n")[0].replace(/^\S+:\d+:\d+: /, "");
  return { line: Number(place[1]), column: Number(place[2]), message };
}

function download({ name, bytes }) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function receive({ data }) {
  data.pieces.forEach(print);
  if (data.summary === undefined) return;
  setBusy(false, data.summary);
  editor.mark(firstProblem());
  if (data.file) download(data.file);
}

function start(title, request) {
  worker ??= Object.assign(new Worker("worker.js", { type: "module" }), {
    onmessage: receive,
    onerror: () => abandon("The worker could not run."),
  });
  element("title").textContent = title;
  output.replaceChildren();
  setBusy(true, "Working…");
  worker.postMessage({ ...request, source: editor.text, input: input.value });
}

function abandon(status) {
  worker.terminate();
  worker = undefined;
  setBusy(false, status);
}

element("run").onclick = () => start("Output", { job: "run" });
element("ril").onclick = () => start("RIL", { job: "ril" });
element("bootstrap").onclick = () => start("Bootstrap", { job: "bootstrap" });
for (const target of ["riscv64", "wasm32"]) {
  element(target).onclick = () => start("Output", { job: "download", target });
}
stop.onclick = () => abandon("Stopped.");
input.oninput = save;

examples.append(new Option("Examples…", ""), ...EXAMPLES.map(({ name }) => new Option(name)));
examples.onchange = () => {
  show(EXAMPLES.find(({ name }) => name === examples.value));
  examples.value = "";
};
show(draft() ?? EXAMPLES.find(({ name }) => name === "shapes"));
