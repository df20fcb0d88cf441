//! The reader names the place and the cause of each kind of fault.

use radc_ril::{Target, read};

/// The text at fault in a function with this body, and the message.
fn fault(body: &str) -> (String, String) {
    let text = format!("fn w32 $f(w32 %a, f64 %x) {{ @start {body} }}");
    let error = read(&text, Target::RISCV64).expect_err("the body is wrong");
    (text[error.span].to_owned(), error.message)
}

#[test]
fn faults_are_located() {
    let cases = [
        ("ret %b;", "%b", "never defined"),
        ("add w32 %a %a 1; ret %a;", "%a", "defined twice"),
        ("jmp @nowhere;", "@nowhere", "no such block"),
        ("call $g(); ret 0;", "$g", "not defined"),
        ("frob w32 %b %a; ret %b;", "frob", "unknown operation"),
        ("ret 4294967296;", "4294967296", "not a w32"),
        ("ret %x;", "@start", "where a w32 is needed"),
        ("add f64 %y %x %x; ret 0;", "@start", "not defined at f64"),
        ("jmp @next(1); @next ret 0;", "@start", "expected 0 values"),
        (
            "br.eq w32 %a 0 @one @two; @one add w32 %b %a 1; jmp @two; @two ret %b;",
            "@two",
            "every path",
        ),
        ("add w32 %b %a 1;", "}", "expected an instruction"),
    ];
    for (body, place, cause) in cases {
        let (text, message) = fault(body);
        assert!(text == place && message.contains(cause), "{body}: `{text}`: {message}");
    }
}

#[test]
fn radiance_spellings_are_read() {
    let text = "fn w32 $f(w32 %0) { @entry neg w32 %1 %0; not w32 %2 %1; ret %2; }";
    let printed = read(text, Target::RISCV64).unwrap().to_string();
    assert!(
        printed.contains("sub w32 %1 0 %0;") && printed.contains("xor w32 %2 -1 %1;"),
        "{printed}"
    );
}
