//! Random signatures, called from C and calling into C, with gcc as the judge of the psABI.

use fastrand::Rng;

use crate::{Folder, has_oracles};

const SIGNATURES: u32 = 1000;
const RECORDS: usize = 150;
const SCALARS: [&str; 16] = [
    "bool",
    "i8",
    "u8",
    "i16",
    "u16",
    "i32",
    "u32",
    "i64",
    "u64",
    "*unsafe u8",
    "f32",
    "f32",
    "f32",
    "f64",
    "f64",
    "f64",
];

#[derive(Clone)]
enum Type {
    Scalar(&'static str),
    Array(Box<Type>, u32),
    Record(usize),
}

/// A value in both languages, and each of its scalars with its path.
#[derive(Default)]
struct Value {
    rad: String,
    c: String,
    scalars: Vec<(String, String, String)>,
}

struct Generator {
    random: Rng,
    records: Vec<Vec<Type>>,
    rad: String,
    c: String,
}

impl Type {
    fn name(&self) -> String {
        match self {
            Type::Scalar(name) => name.to_string(),
            Type::Array(element, count) => format!("[{}; {count}]", element.name()),
            Type::Record(number) => format!("R{number}"),
        }
    }

    fn c_name(&self) -> String {
        match *self {
            Type::Scalar("f32") => "float".into(),
            Type::Scalar("f64") => "double".into(),
            Type::Scalar("*unsafe u8") => "const uint8_t *".into(),
            Type::Scalar(name) if name != "bool" => {
                format!("{}int{}_t", name[..1].replace('i', ""), &name[1..])
            }
            _ => self.name(),
        }
    }
}

impl Value {
    /// Statements in each language that report a scalar of `name` that differs.
    fn checks(&self, name: &str, number: u32) -> (String, String) {
        let check = |(path, rad, c): &(String, String, String)| {
            (
                format!("if {name}{path} != {rad} {{ wrong({number}); }}\n"),
                format!("if ({name}{path} != {c}) wrong({number});\n"),
            )
        };
        self.scalars.iter().map(check).unzip()
    }
}

impl Generator {
    fn scalar(&mut self) -> Type {
        Type::Scalar(self.random.choice(SCALARS).unwrap())
    }

    /// Only the first records are nested in others, so that all stay small.
    fn add_record(&mut self) {
        let number = self.records.len();
        let count = self.random.choice([1, 1, 2, 2, 2, 2, 3, 4]).unwrap();
        let field = |_| match self.random.u32(0..10) {
            0 => Type::Array(self.scalar().into(), self.random.u32(1..4)),
            1 if number > 0 => Type::Record(self.random.usize(0..number.min(30))),
            _ => self.scalar(),
        };
        let fields: Vec<Type> = (0..count).map(field).collect();
        let written =
            fields.iter().enumerate().map(|(index, ty)| format!("f{index}: {}, ", ty.name()));
        let align = if self.random.u32(0..12) == 0 { "@align(16) " } else { "" };
        self.rad +=
            &format!("{align}record R{number}: Copy {{ {} }}\n", written.collect::<String>());
        self.records.push(fields);
    }

    fn value(&mut self, ty: &Type) -> Value {
        let (open, close, members): (String, _, Vec<_>) = match ty {
            &Type::Scalar(name) => {
                let (rad, c) = self.literal(name);
                return Value { scalars: vec![(String::new(), rad.clone(), c.clone())], rad, c };
            }
            Type::Array(element, count) => {
                let member = |index| (String::new(), format!("[{index}]"), (**element).clone());
                ("[".into(), "]", (0..*count).map(member).collect())
            }
            &Type::Record(number) => {
                let member = |(index, ty): (usize, &Type)| {
                    (format!("f{index}: "), format!(".f{index}"), ty.clone())
                };
                (
                    format!("R{number} {{"),
                    "}",
                    self.records[number].iter().enumerate().map(member).collect(),
                )
            }
        };
        let mut whole = Value { rad: open, c: "{".into(), ..Value::default() };
        for (label, step, ty) in members {
            let Value { rad, c, scalars } = self.value(&ty);
            whole.rad += &format!("{label}{rad}, ");
            whole.c += &format!("{c}, ");
            whole
                .scalars
                .extend(scalars.into_iter().map(|(path, rad, c)| (step.clone() + &path, rad, c)));
        }
        Value { rad: whole.rad + close, c: whole.c + "}", ..whole }
    }

    fn literal(&mut self, ty: &'static str) -> (String, String) {
        let (bits, c_name) = (self.random.u64(..), Type::Scalar(ty).c_name());
        let text = match ty {
            "bool" => bits.is_multiple_of(2).to_string(),
            "f32" | "f64" => format!("{}.25", bits as i16),
            "*unsafe u8" => {
                return (
                    format!("({} as usize as {ty})", bits | 1),
                    format!("({c_name}){}u", bits | 1),
                );
            }
            _ => return (format!("({bits} as u64 as {ty})"), format!("({c_name}){bits}u")),
        };
        (text.clone(), text)
    }

    /// C calls `ours`, which hands the arguments to `theirs`, and its result back. Each checks all.
    fn add_signature(&mut self, number: u32) {
        let share_of_records = self.random.u32(1..8);
        let count = self.random.usize(1..15);
        let pick = |_| match self.random.u32(0..8) < share_of_records {
            true => Type::Record(self.random.usize(0..RECORDS)),
            false => self.scalar(),
        };
        let types: Vec<Type> = (0..count).map(pick).collect();
        let values: Vec<Value> = types.iter().map(|ty| self.value(ty)).collect();
        let list =
            |item: &dyn Fn(usize) -> String| (1..count).map(item).collect::<Vec<_>>().join(", ");
        let c_value = |index: usize| match types[index] {
            Type::Record(_) => format!("({}){}", types[index].name(), values[index].c),
            _ => values[index].c.clone(),
        };
        let (rad_checks, c_checks): (String, String) =
            (1..count).map(|index| values[index].checks(&format!("a{index}"), number)).unzip();
        let (rad_result, c_result) = values[0].checks("result", number);
        let (result, c_type) = (types[0].name(), types[0].c_name());
        let params = list(&|index| format!("a{index}: {}", types[index].name()));
        let c_params = list(&|index| format!("{} a{index}", types[index].c_name()));
        let (names, c_args) = (list(&|index| format!("a{index}")), list(&c_value));

        // Every other one goes through a static, in which C finds a pointer to ours and leaves its own.
        let (callee, prepare, ours) = match number % 2 {
            0 => ("theirs", String::new(), format!("ours{number}")),
            _ => (
                "POINTER",
                format!("__auto_type ours = POINTER{number}; POINTER{number} = theirs{number};"),
                "ours".into(),
            ),
        };
        self.rad += &format!(
            "extern fn theirs{number}({params}) -> {result};
            @export static POINTER{number}: unsafe fn({}) -> {result} = ours{number};
            @export unsafe fn ours{number}({params}) -> {result} {{
                {rad_checks} let result = {callee}{number}({names}); {rad_result} return result;
            }}\n",
            list(&|index| types[index].name()),
        );
        self.c += &format!(
            "{c_type} theirs{number}({c_params}) {{ calls++; {c_checks} return {}; }}
            void try{number}(void) {{ {prepare} {c_type} result = {ours}({c_args}); {c_result} }}\n",
            c_value(0),
        );
    }
}

#[test]
fn random_signatures_agree_with_gcc_in_both_directions() {
    if !has_oracles() {
        return;
    }
    let c = "#include <stdio.h>\n#include \"ours.h\"\nint calls;
        __attribute__((noinline)) void wrong(uint32_t number) { printf(\"wrong %u\\n\", number); }\n";
    let rad = "extern fn wrong(number: u32);\n".into();
    let mut generator =
        Generator { random: Rng::with_seed(6), records: Vec::new(), rad, c: c.into() };
    (0..RECORDS).for_each(|_| generator.add_record());
    (0..SIGNATURES).for_each(|number| generator.add_signature(number));
    let tries: String = (0..SIGNATURES).map(|number| format!("try{number}();\n")).collect();
    let c = format!("{} int main(void) {{ {tries} printf(\"%d calls\\n\", calls); }}", generator.c);

    let folder = Folder::with(&[("ours.rad", &generator.rad), ("theirs.c", &c)]);
    folder.succeeds("build ours.rad --emit header -o ours.h");
    // Unoptimised, gcc would extend each narrow argument again, and hide a caller that does not.
    folder.shell("riscv64-linux-gnu-gcc -Og -c theirs.c");
    for level in ["-O0", "-O2"] {
        folder.succeeds(&format!("build ours.rad --emit obj {level}"));
        let output =
            folder.shell("riscv64-linux-gnu-gcc -static theirs.o ours.o && qemu-riscv64 a.out");
        assert_eq!(output, format!("{SIGNATURES} calls\n"), "{level}");
    }
}
