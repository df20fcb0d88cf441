//! Plays each page of the manual from top to bottom, in a folder with copies of `examples/`, `lib/`
//! and `seed/`. A code block's info string says what is done with it:
//!
//! | Info string | The block is |
//! |---|---|
//! | `rad FILE`, `ril FILE`, `c FILE`, `js FILE` | Written to that file, for the commands after it |
//! | `rad` | Checked, or run if it has a `main`, inside any `<!-- wrapper … -->` before it |
//! | `console` | Commands after `$ `, each with its output, in which `…` stands for any text |
//! | `console rust` | The same, with output that only the Rust compiler gives |
//! | `sh` | A script that must succeed |
//! | `sh checkout` | Not run: commands that build, test or measure this repository |
//! | `text` | Not run: a diagram or a synopsis |
//!
//! A wrapper takes the block in place of its `…`. Such blocks, and each `radc run` or `radc test`
//! of source in a `console` that names no target, go through both targets and both compilers.
//! Without `RADC_ORACLES`, a block ends before the first command that needs one of [`ORACLES`].

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TextMergeWithOffset};
use rayon::prelude::*;

use crate::{Folder, TARGETS, has_oracles};

const ORACLES: [&str; 4] = ["qemu-", "riscv64-linux-gnu-", "gdb-multiarch", "node "];
/// What a transcript ends in if its command failed. It must, where the page shows an error.
const FAILED: &str = "-failed-";
const BOTH_COMPILERS: &[&str] = &["", "--self-hosted"];
const RUST_COMPILER: &[&str] = &[""];

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir("docs").unwrap().map(|file| file.unwrap().path());
    files
        .filter(|path| path.extension() == Some("md".as_ref()))
        .chain(["README.md".into()])
        .collect()
}

/// A code block, with its wrapper around it.
struct Block {
    /// Its page and line.
    place: String,
    info: String,
    code: String,
}

fn blocks(page: &Path) -> Vec<Block> {
    let text = fs::read_to_string(page).unwrap();
    let mut events = TextMergeWithOffset::new(Parser::new(&text).into_offset_iter());
    let (mut blocks, mut wrapper) = (Vec::new(), None);
    while let Some((event, range)) = events.next() {
        let info = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => info.into_string(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => String::new(),
            Event::Start(Tag::HtmlBlock) => {
                let comment = text[range].trim_end().strip_suffix("-->");
                wrapper = comment.and_then(|comment| comment.strip_prefix("<!-- wrapper"));
                continue;
            }
            _ => continue,
        };
        let place = format!("{}:{}", page.display(), text[..range.start].lines().count() + 1);
        let Some((Event::Text(code), _)) = events.next() else { panic!("{place} is empty") };
        let (before, after) = wrapper.take().unwrap_or("…").split_once('…').expect(&place);
        blocks.push(Block { place, info, code: format!("{before}{code}{after}") });
    }
    blocks
}

fn can_run(command: &str) -> bool {
    has_oracles() || !ORACLES.iter().any(|program| command.contains(program))
}

/// The flags for each target with each of some compilers.
fn ways(compilers: &[&str]) -> Vec<String> {
    let on = |target| compilers.iter().map(move |flag| format!("--target {target} {flag}"));
    TARGETS.into_iter().flat_map(on).collect()
}

/// Whether output is what a page shows of it.
fn is_shown_by(output: &str, shown: &str) -> bool {
    let Some((head, rest)) = shown.split_once('…') else { return output == shown };
    let Some(output) = output.strip_prefix(head) else { return false };
    let rest = rest.strip_prefix('\n').unwrap_or(rest);
    let mut starts = output.char_indices().map(|(start, _)| start).chain([output.len()]);
    starts.any(|start| is_shown_by(&output[start..], rest))
}

impl Block {
    /// Runs a script, which must succeed, and gives its output.
    fn run(&self, folder: &Folder, script: &str) -> String {
        folder.shell(&format!("# {}\nset -e; radc() {{ \"$RADC\" \"$@\"; }}\n{script}", self.place))
    }

    fn check_fragment(&self, folder: &Folder) {
        folder.write("fragment.rad", &self.code);
        let verb = if self.code.contains("fn main(") { "run" } else { "check" };
        for flags in ways(BOTH_COMPILERS) {
            self.run(folder, &format!("radc {verb} fragment.rad {flags}"));
        }
    }

    fn play_session(&self, folder: &Folder, compilers: &[&str]) {
        let steps = self.code.strip_prefix("$ ").expect(&self.place).split("\n$ ");
        for step in steps.take_while(|step| can_run(step)) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let fails = shown.contains("error:") || shown.contains("panic:");
            for command in variants(command, compilers) {
                let transcript =
                    self.run(folder, &format!("{{ {command}\n}} 2>&1 || echo {FAILED}"));
                let failure = transcript.trim_end().strip_suffix(FAILED);
                let output = failure.unwrap_or(&transcript).trim_end();
                assert!(
                    failure.is_some() == fails && is_shown_by(output, shown.trim_end()),
                    "{}: `{command}` gives\n{transcript}",
                    self.place
                );
            }
        }
    }
}

/// A command, in each way that it must give the same output.
fn variants(command: &str, compilers: &[&str]) -> Vec<String> {
    let verb = ["radc run ", "radc test "].into_iter().find(|verb| command.contains(verb));
    match verb {
        Some(verb) if command.contains(".rad") && !command.contains("--target") => {
            let with = |flags| command.replace(verb, &format!("{verb}{flags} "));
            ways(compilers).into_iter().map(with).collect()
        }
        _ => vec![command.to_owned()],
    }
}

fn play(page: &Path) {
    let folder = Folder::with(&[]);
    ["examples", "lib", "seed", "std.lib"].into_iter().for_each(|path| folder.import(path));
    let mut unused_file = None;
    for block in blocks(page) {
        let words: Vec<_> = block.info.split_whitespace().collect();
        match words[..] {
            ["rad" | "ril" | "c" | "js", file] => {
                folder.write(file, &block.code);
                unused_file = Some(block.place);
                continue;
            }
            ["rad"] => block.check_fragment(&folder),
            ["console"] => block.play_session(&folder, BOTH_COMPILERS),
            ["console", "rust"] => block.play_session(&folder, RUST_COMPILER),
            ["sh"] => {
                let lines: Vec<_> = block.code.lines().take_while(|line| can_run(line)).collect();
                block.run(&folder, &lines.join("\n"));
            }
            ["sh", "checkout"] | ["text"] => continue,
            _ => panic!("{}: give this block an info string that {} lists", block.place, file!()),
        }
        unused_file = None;
    }
    assert_eq!(unused_file, None, "no command follows this file");
}

#[test]
fn each_page_does_what_it_shows() {
    pages().par_iter().for_each(|page| play(page));
}

#[test]
fn an_ellipsis_stands_for_any_text_and_nothing_else_does() {
    assert!(is_shown_by("a\nb\nc\n", "…\nb\n…\n") && is_shown_by("a 12 b\n", "a … b\n"));
    assert!(!is_shown_by("a\nb\n", "a\n") && !is_shown_by("a\nb\n", "…\nb\n…\na\n"));
}

/// Whether a page has a heading that a link names so.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let name = |line: &str| {
        let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let text = fs::read_to_string(page).unwrap();
    text.lines().any(|line| line.starts_with('#') && name(line) == anchor)
}

#[test]
fn each_link_leads_somewhere() {
    for page in pages() {
        for event in Parser::new_ext(&fs::read_to_string(&page).unwrap(), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || has_anchor(&target, anchor));
            assert!(is_there || link.contains("://"), "{} links to {link}", page.display());
        }
    }
}

#[test]
fn the_readme_lists_each_page() {
    let readme = fs::read_to_string("README.md").unwrap();
    for page in pages().iter().filter(|page| page.starts_with("docs")) {
        assert!(readme.contains(&format!("({})", page.display())), "{}", page.display());
    }
}

#[test]
fn the_page_on_ril_names_each_operation() {
    let page = fs::read_to_string("docs/ril.md").unwrap();
    let table = fs::read_to_string("lib/std/lang/il/operations.txt").unwrap();
    for row in table.lines().filter(|row| !row.starts_with('#') && !row.contains(" leaf ")) {
        let Some(name) = row.split_whitespace().next() else { continue };
        let spellings = ["`", " ", "."].map(|after| format!("`{name}{after}"));
        assert!(spellings.iter().any(|spelling| page.contains(spelling)), "{name}");
    }
}
