//! `-g`, with gdb attached to qemu.

use crate::{Folder, has_oracles};

const SAMPLE: &str = include_str!("debugged.rad");
const QEMU: &str = "qemu-riscv64 -g socket";

/// Runs `program` under gdb, and checks that each command prints its texts in order.
fn drive(folder: &Folder, qemu: &str, steps: &[(&str, &[&str])]) {
    folder.write("script", steps.iter().map(|it| format!("{}\n", it.0)).collect::<String>());
    let transcript = folder.shell(&format!(
        "timeout 60 {qemu} program </dev/null >/dev/null 2>&1 &
        while [ ! -e socket ] && kill -0 $!; do sleep 0.05; done
        timeout 60 gdb-multiarch -nx -batch -ex 'target remote socket' -x script program 2>&1
        kill $! 2>/dev/null; wait"
    ));
    let mut rest = transcript.as_str();
    for (command, texts) in steps {
        for text in *texts {
            let found = rest.split_once(text);
            rest = found.unwrap_or_else(|| panic!("`{command}`: no `{text}` in\n{transcript}")).1;
        }
    }
}

/// Builds the sample with these options, and drives it.
fn debug(options: &str, steps: &[(&str, &[&str])]) {
    let folder = Folder::with(&[("main.rad", SAMPLE)]);
    folder.succeeds(&format!("build main.rad -g {options} -o program"));
    folder.fails("run program", 101, "main.rad:15:12");
    if has_oracles() {
        drive(&folder, QEMU, steps);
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
fn gdb_goes_from_c_into_an_object() {
    let library = "record Point: Copy { x: i32, y: f64 }
        @noinline fn twice(point: Point) -> i32 {
            return point.x * 2;
        }
        @export fn entry(x: i32) -> i32 { return twice(Point { x, y: 0.5 }) + 1; }";
    let c = "int entry(int); int main(void) { return entry(20); }";
    let folder = Folder::with(&[("it.rad", library), ("main.c", c)]);
    folder.succeeds("build it.rad -g -O0 --emit obj");
    if has_oracles() {
        folder.shell("riscv64-linux-gnu-gcc -g -static main.c it.o -o program");
        let frames = ["twice (", "entry (x=20) at it.rad:5", "main () at main.c:1"];
        let record = ["Point {x: 20, y: 0.5}"];
        drive(&folder, QEMU, &[("break it.rad:3\ncontinue\nbt", &frames), ("p point", &record)]);
    }
}

#[test]
fn gdb_stops_on_bare_metal() {
    let folder = Folder::with(&[("main.rad", SAMPLE)]);
    folder.succeeds("build main.rad -g -O0 --target riscv64-unknown-none-elf -o program");
    if has_oracles() {
        let qemu = "qemu-system-riscv64 -machine virt -bios none -nographic -monitor none -S \
            -gdb unix:socket,server,nowait -kernel";
        let frames = ["#0  pick (", "at=2", "#1", "main.rad:9", "#2", "main.rad:23"];
        drive(&folder, qemu, &[("break main.rad:15\ncontinue\nbacktrace", &frames)]);
    }
}

#[test]
fn other_outputs_refuse_it() {
    let folder = Folder::with(&[("main.rad", crate::HELLO)]);
    folder.fails("build main.rad -g --emit asm", 1, "-g is for");
}
