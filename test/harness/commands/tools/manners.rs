//! `new`, help, completions, colour, progress, closed pipes, and the forms of messages.

use crate::{Folder, HELLO, TARGETS};

#[test]
fn new_makes_a_program_that_runs_and_passes_its_test() {
    let folder = Folder::with(&[]);
    folder.succeeds("new hello");
    assert_eq!(folder.succeeds("run hello/main.rad"), "Hello, world!\n");
    assert_eq!(folder.succeeds("test hello/main.rad"), "1 passed, 0 failed\n");
    folder.succeeds("fmt --check hello");
    folder.fails("new hello", 1, "exists already");
}

#[test]
fn each_command_has_an_example_and_each_shell_a_script() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.succeeds("--version"), format!("radc {}\n", env!("CARGO_PKG_VERSION")));
    let help = folder.succeeds("--help");
    let rows = help.lines().skip_while(|it| *it != "Commands:").skip(1);
    let commands: Vec<_> = rows.map_while(|row| row.split_whitespace().next()).collect();
    assert!(commands.len() > 10, "{help}");
    for command in commands.into_iter().filter(|it| *it != "help") {
        let help = folder.succeeds(&format!("{command} --help"));
        let example = help.split_once("Example: ").map(|it| it.1);
        assert!(example.is_some_and(|it| it.contains(&format!("radc {command}"))), "{help}");
    }
    for shell in ["zsh", "fish"] {
        assert!(folder.succeeds(&format!("completions {shell}")).contains("depfile"));
    }
    let script = r#"$RADC completions bash >script; bash -c '. ./script
        COMP_WORDS=(radc build --dep) COMP_CWORD=2; _radc radc --dep build; echo $COMPREPLY'"#;
    assert_eq!(folder.shell(script), "--depfile\n");
}

/// What a command shows on a terminal.
fn on_terminal(folder: &Folder, command: &str) -> String {
    folder.shell(&format!("unset NO_COLOR; TERM=xterm script -qc '{command}' /dev/null"))
}

#[test]
fn colour_needs_a_terminal_and_no_objection() {
    let folder = Folder::with(&[("bad.rad", "fn main( {")]);
    for arguments in ["check bad.rad", "fmt bad.rad", "--help", "--wrong"] {
        let is_coloured = |output: String| output.contains("\x1b[");
        assert!(is_coloured(on_terminal(&folder, &format!("$RADC {arguments}"))));
        assert!(!is_coloured(on_terminal(&folder, &format!("NO_COLOR=1 $RADC {arguments}"))));
        assert!(!is_coloured(folder.shell(&format!("TERM=xterm $RADC {arguments} 2>&1 | cat"))));
    }
}

#[test]
fn tests_show_their_progress_only_on_a_terminal() {
    let folder = Folder::with(&[("a.rad", "@test fn a() {} @test fn b() {}")]);
    assert!(on_terminal(&folder, "$RADC test a.rad").contains(" 1/2"));
    assert_eq!(folder.shell("$RADC test a.rad 2>&1"), "2 passed, 0 failed\n");
}

#[test]
fn a_closed_pipe_ends_a_command_without_a_word() {
    let endless = "fn main() { loop { @print(\"y\\n\"); } }";
    let folder = Folder::with(&[("a.rad", HELLO), ("endless.rad", endless)]);
    let close = |arguments: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = crate::driver::radc();
        command.args(arguments.split(' ')).current_dir(&folder.0).stdout(writer);
        assert_eq!(crate::driver::finish(&mut command, None).stderr, "", "{arguments}");
    };
    ["build a.rad --emit asm", "test a.rad", "doc a.rad", "completions zsh", "--help"]
        .into_iter()
        .for_each(close);
    for target in TARGETS {
        let run = format!("(timeout 20 $RADC run endless.rad --target {target}; echo $? >&2)");
        assert_eq!(folder.shell(&format!("({run} | head -1 >/dev/null) 2>&1")), "141\n");
    }
}

#[test]
fn warnings_never_fail_a_build_or_hide_an_error() {
    let source = "use std::{io, math, fs};
fn generic<T>() { fs::remove(\"\"); }
fn main() {
    let unused = 1;
    let _meant = math::sqrt(2.0);
    return;
    main();
    main();
}";
    let folder =
        Folder::with(&[("a.rad", source), ("b.rad", &format!("{source} fn f() {{ g(); }}"))]);
    let summary = |arguments: &str| {
        let outcome = folder.radc(&format!("{arguments} --message-format json"));
        let line = |line| {
            let it: serde_json::Value = serde_json::from_str(line).unwrap();
            format!("{} {}:{} {}", it["severity"], it["line"], it["column"], it["message"])
                .replace('"', "")
        };
        (outcome.status.unwrap(), outcome.stderr.lines().map(line).collect::<Vec<_>>().join("\n"))
    };
    let warnings = "warning 1:11 `io` is imported and never used\nwarning 4:9 `unused` is never used\nwarning 7:5 this is never reached";
    assert_eq!(summary("check a.rad"), (0, warnings.into()));
    assert_eq!(summary("build a.rad"), (0, warnings.into()));
    assert_eq!(summary("run a.rad"), (0, String::new()));
    assert_eq!(summary("build b.rad"), (1, "error 9:12 cannot find `g` in this scope".into()));
    folder.fails("build a.rad --timings", 0, " ms  optimiser");
}

#[test]
fn json_is_the_form_of_every_error() {
    let folder = Folder::with(&[("a.ril", "\njunk"), ("a.wat", "(junk"), ("a.rad", HELLO)]);
    for (arguments, line) in [("a.ril", "2"), ("a.wat", "null"), ("a.rad -o no/where", "null")] {
        let errors = folder.radc(&format!("build {arguments} --message-format json")).stderr;
        let error: serde_json::Value = serde_json::from_str(&errors).expect(arguments);
        assert_eq!(
            [&error["severity"], &error["line"]].map(|it| it.to_string()),
            ["\"error\"", line]
        );
    }
}
