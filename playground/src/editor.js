// The editor: highlighting, keys, and the mark on the line of an error.
import { indentWithTab } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import grammar from "../../editors/vscode/rad.tmLanguage.json";

/** The editor's name for each scope of the grammar. The others stay plain. */
const TOKENS = {
  "comment.line.double-slash.rad": "comment",
  "string.quoted.rad": "string",
  "keyword.control.rad": "keyword",
  "storage.type.rad": "typeName",
  "entity.name.type.rad": "typeName",
  "constant.language.rad": "number",
  "constant.numeric.rad": "number",
  "support.function.rad": "meta",
};

// To this mode, each group of a pattern is a token of its own.
const ungrouped = (pattern) => new RegExp(pattern.replace(/(?<!\\)\((?!\?)/g, "(?:"));

const language = simpleMode({
  start: [
    ...grammar.patterns.map(({ name, match }) => ({ regex: ungrouped(match), token: TOKENS[name] })),
    { regex: /\w+/, token: null },
    { regex: /[{[(]/, indent: true },
    { regex: /[}\])]/, dedent: true },
  ],
  languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*[}\])]$/ },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)" },
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--type)" },
  { tag: tags.literal, color: "var(--literal)" },
  { tag: tags.meta, color: "var(--accent)" },
]);

export class Editor {
  #view;

  /** `actions` has `run` and `changed`. */
  constructor(parent, actions) {
    const run = () => {
      actions.run();
      return true;
    };
    const extensions = [
      keymap.of([{ key: "Mod-Enter", run }, indentWithTab]),
      basicSetup,
      lintGutter(),
      indentUnit.of("    "),
      StreamLanguage.define(language),
      syntaxHighlighting(colours),
      EditorView.contentAttributes.of({ "aria-label": "Program" }),
      EditorView.updateListener.of((update) => update.docChanged && actions.changed()),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  set text(insert) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, selection: { anchor: 0 }, scrollIntoView: true });
    this.mark(undefined);
  }

  /** Marks the word at a line and column, or nothing. A column counts characters from 1. */
  mark(problem) {
    const { state } = this.#view;
    if (problem === undefined) {
      this.#view.dispatch(setDiagnostics(state, []));
      return;
    }
    const line = state.doc.line(Math.min(problem.line, state.doc.lines));
    const from = line.from + [...line.text].slice(0, problem.column - 1).join("").length;
    const to = Math.max(state.wordAt(from)?.to ?? 0, Math.min(from + 1, line.to));
    const marks = setDiagnostics(state, [{ from, to, severity: "error", message: problem.message }]);
    this.#view.dispatch(marks, { effects: EditorView.scrollIntoView(from, { yMargin: 60 }) });
  }
}
