//! `-g`, with gdb attached to qemu.

use crate::{Folder, has_oracles};

/// Builds the program with these options, and checks that each command prints its texts in order.
fn debug(options: &str, steps: &[(&str, &[&str])]) {
    let script: String = steps.iter().map(|(command, _)| format!("{command}\n")).collect();
    let folder = Folder::with(&[("main.rad", include_str!("debugged.rad")), ("script", &script)]);
    folder.succeeds(&format!("build main.rad -g {options} -o program"));
    folder.fails("run program", 101, "main.rad:15:12");
    if !has_oracles() {
        return;
    }
    let transcript = folder.shell(
        "timeout 60 qemu-riscv64 -g socket program >/dev/null 2>&1 &
        while [ ! -e socket ] && kill -0 $!; do sleep 0.05; done
        timeout 60 gdb-multiarch -nx -batch -ex 'target remote socket' -x script program 2>&1",
    );
    let mut rest = transcript.as_str();
    for (command, texts) in steps {
        for text in *texts {
            let found = rest.split_once(text);
            rest = found.unwrap_or_else(|| panic!("`{command}`: no `{text}` in\n{transcript}")).1;
        }
    }
}

#[test]
fn gdb_steps_and_shows_variables_at_o0() {
    let circle = "Shape::Circle{centre: Point {x: -3, y: 2.5}, radius: 7}";
    debug(
        "-O0",
        &[
            ("tbreak main.rad:9\ncontinue", &["area (", "set total += step"]),
            ("info args", &[circle, "scale = ?u32::some(4)", "len: 5"]),
            ("next\nnext\nnext\ninfo locals", &["step = 4", "i = 1", "total = 108"]),
            ("step\nbacktrace", &["#0  pick (", "at=3", "#1", "main.rad:9", "#2", "main.rad:23"]),
            ("frame 2\nprint point", &["Point {x: -3, y: 2.5}"]),
            ("print colour\nprint big[8999]", &["Colour::Green", "= 1"]),
            ("print shapes", &["Tag::Circle", "radius: 7", "Tag::Pair", "(1, -2)", "Tag::Dot"]),
        ],
    );
}

#[test]
fn gdb_unwinds_optimised_code_from_a_failed_check() {
    let frames = [
        "checkFailed",
        "pick () at main.rad:15",
        "area () at main.rad:9",
        "main () at main.rad:24",
    ];
    debug("", &[("break std::rt::checkFailed\ncontinue\nbacktrace", &frames)]);
}

#[test]
fn other_outputs_refuse_it() {
    let folder = Folder::with(&[("main.rad", crate::HELLO)]);
    folder.fails("build main.rad -g --emit asm", 1, "-g is for");
}
