//! Our output in other people's builds: C, JavaScript, bare metal, make, and the assemblers.

use crate::{Folder, HELLO, TARGETS, has_oracles};

const QEMU: &str =
    "timeout 20 qemu-system-riscv64 -machine virt -bios none -nographic -monitor none";
const BARE: &str = "--target riscv64-unknown-none-elf";

/// Runs an example's Makefile from scratch with each of some settings.
#[track_caller]
fn example(name: &str, settings: &[&str], expected: &str) {
    for setting in settings.iter().filter(|_| has_oracles()) {
        let folder = Folder::with(&[]);
        folder.import(&format!("examples/{name}"));
        folder.shell("mkdir lld && ln -s $(which ld.lld-19) lld/ld.lld");
        assert_eq!(
            folder.shell(&format!("make -s -C examples/{name} {setting}")),
            expected,
            "{setting}"
        );
    }
}

#[test]
fn c_links_an_object_in_each_way() {
    let ways = ["", "LDFLAGS=-static", "LDFLAGS='-B../../lld -fuse-ld=lld'"];
    example("c", &ways, "midpoint 1.5 2.5\nlength 15, paths 1\n2 and 9 are 7 apart\n");
}

#[test]
fn node_loads_a_library_from_either_compiler() {
    let expected = "3 déjà|vu|again\n0 1 4 9 16\n3 -6 1.5\ntrue index out of bounds at words.rad:41:12\nTuesday\n";
    example("javascript", &["", "RADCFLAGS=-O0", "RADCFLAGS=--self-hosted"], expected);
}

#[test]
fn a_bare_program_boots_prints_and_powers_off() {
    let expected = "hart 0, mscratch 42\n1000 roots, of which the second is 1.4142135623730951\n";
    example("bare-metal", &["", "RADCFLAGS=-O0", "RADCFLAGS=--march=rv64gc_zba_zbb"], expected);
}

#[test]
fn c_calls_ril_with_a_slot_of_any_size() {
    example("ril", &[""], "4321 21\n");
}

#[test]
fn make_builds_a_program_of_two_packages() {
    example("packages", &[""], "144\n");
}

#[test]
fn a_bare_elf_reports_panics_and_traps() {
    let folder = Folder::with(&[]);
    folder.import("examples/bare-metal");
    let example = String::from_utf8(folder.read("examples/bare-metal/main.rad")).unwrap();
    let machine = &example[..example.find("fn main").unwrap()];
    let more = "fn deep(n: u64) -> u64 { let a = [n; 99]; return deep(n + 1) ^ a[deep(n) % 99]; }
        fn hook(message: &[u8], _: &[u8], _: u32, column: u32) { @print(\"{} {}\\n\", message, column); }";
    for (body, expected) in [
        ("panic \"oh\";", "panic: oh\nboot.rad:"),
        ("bare::setPanic(hook);\npanic \"oh\";", "oh 1\n101\n"),
        ("deep(0);", "panic: stack overflow or bad address\nmcause:7:0\n101\n"),
        ("std::intrinsics::ebreak();", "panic: unexpected trap\nmcause:3:0\n101\n"),
        ("std::heap::new(1);", "panic: out of memory\n"),
    ] {
        let main =
            format!("fn main() {{ bare::setOutput(send); bare::setExit(powerOff); {body} }}");
        folder.write("boot.rad", format!("{machine}{more}\n{main}"));
        folder.succeeds(&format!("build boot.rad {BARE}"));
        if has_oracles() {
            let output = folder.shell(&format!("{QEMU} -kernel boot; echo $?"));
            assert!(output.starts_with(expected) && output.ends_with("101\n"), "{output}");
        }
    }
}

#[test]
fn whole_programs_run_as_objects_under_the_c_runtime() {
    let folder = Folder::with(&[]);
    folder.import("test/programs");
    for name in ["json", "wordfreq", "bigint"].into_iter().filter(|_| has_oracles()) {
        let stem = format!("test/programs/{name}");
        folder.succeeds(&format!("build {stem}.rad --emit obj -o it.o"));
        let input = if folder.path(format!("{stem}.in")).exists() {
            format!("{stem}.in")
        } else {
            "/dev/null".into()
        };
        let output = folder.shell(&format!(
            "riscv64-linux-gnu-gcc it.o && qemu-riscv64 -L /usr/riscv64-linux-gnu a.out <{input}"
        ));
        assert_eq!(output.as_bytes(), folder.read(&format!("{stem}.out")));
        let code = folder.shell("riscv64-linux-gnu-objdump -d it.o");
        // Of a jump table's entry, only the low half can look like an instruction.
        let pairs = code.lines().zip(code.lines().skip(1));
        for (line, _) in pairs.filter(|(_, next)| !next.contains(".2byte")) {
            let mut words = line.split(|c: char| !c.is_alphanumeric());
            assert!(!words.any(|word| word == "gp" || word == "tp"), "{line}");
        }
    }
}

#[test]
fn assemblers_take_the_text() {
    let folder = Folder::with(&[]);
    folder.import("examples/shapes.rad");
    let expected = folder.succeeds("run examples/shapes.rad");
    folder.succeeds("build examples/shapes.rad --emit asm -o it.s");
    folder.succeeds("build examples/shapes.rad --emit asm -o it.wat");
    if has_oracles() {
        assert_eq!(
            folder.shell("riscv64-linux-gnu-gcc -static -nostdlib it.s && qemu-riscv64 a.out"),
            expected
        );
        assert_eq!(folder.shell("wat2wasm it.wat -o it.wasm && $RADC run it.wasm"), expected);
    }
}

#[test]
fn what_cannot_cross_is_refused_by_name() {
    let folder = Folder::with(&[
        ("slice.rad", "@export fn f(text: &[u8]) {}"),
        ("nested.rad", "record R { a: ?u32 }\nextern fn f(r: R);\n@export fn g() {}"),
        ("missing.rad", "extern fn elsewhere();\nfn main() { unsafe { elsewhere(); } }"),
        ("empty.rad", "fn f() {}"),
    ]);
    folder.fails("build slice.rad --emit obj", 1, "`&[u8]` has no meaning in C");
    folder.fails("build nested.rad --emit obj", 1, "`?u32` has no meaning in C");
    folder.fails("build empty.rad --emit obj", 1, "exports nothing");
    folder.fails("build empty.rad --emit obj --target wasm32", 2, "are for RV64");
    folder.fails("build empty.rad --base 0x1001", 2, "multiple of 4096");
    for target in TARGETS {
        folder.fails(&format!("build missing.rad --target {target}"), 1, "`elsewhere`");
        folder.fails(
            &format!("build missing.rad --target {target} --self-hosted"),
            1,
            "`elsewhere`",
        );
    }
}

#[test]
fn a_library_exports_statics_and_imports_only_abort() {
    let library =
        "@export static COUNT: u32 = 7;\n@export fn over(n: u32) -> u32 { return COUNT / n; }";
    let script = "const code = new WebAssembly.Module(require('fs').readFileSync('it.wasm'));
        const names = (list) => list.map((entry) => entry.name).sort().join();
        const abort = (...values) => { throw values.slice(4); };
        const it = new WebAssembly.Instance(code, { env: { abort } }).exports;
        console.log(names(WebAssembly.Module.imports(code)), names(WebAssembly.Module.exports(code)));
        new Uint32Array(it.memory.buffer, it.COUNT.value)[0] *= 3;
        try { console.log(it.over(2)); it.over(0); } catch (place) { console.log(place[0]); }";
    let folder = Folder::with(&[("it.rad", library), ("use.cjs", script)]);
    for compiler in ["", "--self-hosted"] {
        folder.succeeds(&format!("build it.rad --target wasm32-unknown-unknown {compiler}"));
        if has_oracles() {
            assert_eq!(
                folder.shell("node use.cjs"),
                "abort COUNT,__stack_pointer,memory,over\n10\n2\n"
            );
        }
    }
}

#[test]
fn a_depfile_lists_each_file_read() {
    let main = "mod part;\nfn main() { @print(\"{}\", @embed(\"a b$.txt\")); }";
    let folder = Folder::with(&[("app.rad", main), ("app/part.rad", ""), ("a b$.txt", "text")]);
    folder.succeeds("build app.rad -o out --depfile out.d");
    let expected =
        "out: a\\ b$$.txt app/part.rad app.rad\n\na\\ b$$.txt:\napp/part.rad:\napp.rad:\n";
    assert_eq!(String::from_utf8(folder.read("out.d")).unwrap(), expected);
    folder.write("app.rad", main.replace("a b$", "data"));
    folder.write("data.txt", "text");
    folder.fails("build app.rad -o data.txt", 1, "would overwrite");
}

#[test]
fn binary_ril_is_built_and_damage_is_located() {
    let folder = Folder::with(&[("hello.rad", HELLO)]);
    for compiler in ["--self-hosted", ""] {
        folder.succeeds(&format!("build hello.rad --emit rilb {compiler}"));
        assert_eq!(folder.succeeds("run hello.rilb"), "hello\n");
    }
    let whole = folder.read("hello.rilb");
    folder.write("cut.rilb", &whole[..whole.len() / 2]);
    folder.fails("check cut.rilb", 1, "cut.rilb: at byte");
    folder.write("later.rilb", [b"\0RIL\x09", &whole[5..]].concat());
    folder.fails("check later.rilb", 1, "version");
}
