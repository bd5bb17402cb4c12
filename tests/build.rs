//! Writes random type definitions, with a test for each, from the seed in `LMA_TYPES_SEED`.

use std::path::PathBuf;
use std::{env, fs};

use fastrand::Rng;

/// What types are built from. In a template, `@` stands for another type.
struct Palette {
    leaves: &'static [&'static str],
    wrappers: &'static [&'static str],
    /// Those that can be empty, and so can lead to any type, even to their holder.
    links: &'static [&'static str],
    enum_reprs: &'static [&'static str],
}

const ANYTHING: Palette = Palette {
    leaves: &[
        "()",
        "bool",
        "u8",
        "i16",
        "char",
        "u64",
        "f64",
        "i128",
        "String",
        "AnyGc",
        "Gc<str>",
        "Gc<u8>",
        "Option<Gc<u8>>",
    ],
    wrappers: &[
        "Option<@>",
        "(@, @)",
        "[@; 0]",
        "[@; 2]",
        "Result<@, @>",
        "Box<@>",
        "Vec<@>",
        "Rc<@>",
        "RefCell<@>",
        "Mutex<@>",
        "BTreeMap<u8, @>",
        "Gc<@>",
        "Gc<[@]>",
    ],
    links: &["Option<Gc<@>>", "Option<Box<@>>", "Vec<@>"],
    enum_reprs: &["Rust", "Rust", "Rust", "u8", "align(32)"],
};

const KNOWN_TO_C: Palette = Palette {
    leaves: &[
        "bool",
        "u8",
        "i16",
        "u32",
        "u64",
        "f32",
        "i128",
        "AnyGc",
        "Gc<str>",
        "Gc<u8>",
        "Option<Gc<u8>>",
    ],
    wrappers: &["(@, @)", "[@; 1]", "[@; 3]", "Gc<@>", "Gc<[@]>"],
    links: &["Option<Gc<@>>", "Option<Gc<[@]>>"],
    enum_reprs: &["u8", "i16", "u64", "C", "C, u8"],
};

const STRUCT_REPRS: &[&str] = &["Rust", "Rust", "Rust", "C", "align(64)"];

/// A type is reused only if its weight is below this, which keeps values and the build small.
const MAX_WEIGHT: usize = 12;

/// Every so many types have the parameters `<A, const N: usize>`.
const GENERIC_EVERY: usize = 5;

struct Generator {
    rng: Rng,
    palette: &'static Palette,
    count: usize,
    /// How many leaves each finished type has, counting those of the types that it nests.
    weights: Vec<usize>,
    /// That of the type in hand.
    weight: usize,
}

fn is_generic(index: usize) -> bool {
    index % GENERIC_EVERY == GENERIC_EVERY - 1
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn leaf(&mut self) -> String {
        self.weight += 1;
        self.pick(self.palette.leaves).into()
    }

    /// The type numbered `index`, with arguments if it takes any.
    fn instance(&mut self, index: usize) -> String {
        if is_generic(index) {
            format!("T{index}<{}, {}>", self.leaf(), self.rng.usize(1..3))
        } else {
            format!("T{index}")
        }
    }

    fn ty(&mut self, depth: usize) -> String {
        let current = self.weights.len();
        match self.rng.usize(..10) {
            0..4 if depth > 0 => {
                let mut pieces = self.pick(self.palette.wrappers).split('@');
                let start = pieces.next().unwrap().to_owned();
                pieces.fold(start, |text, piece| text + &self.ty(depth - 1) + piece)
            }
            4 | 5 if current > 0 => {
                let index = self.rng.usize(..current);
                if self.weights[index] >= MAX_WEIGHT {
                    return self.leaf();
                }
                self.weight += self.weights[index];
                self.instance(index)
            }
            6 => {
                // A near neighbour, so that small cycles of types are common.
                let index = self.rng.usize(current.saturating_sub(2)..self.count.min(current + 3));
                let target = if index == current { "Self".into() } else { self.instance(index) };
                self.pick(self.palette.links).replace('@', &target)
            }
            7 if is_generic(current) => "A".into(),
            _ => self.leaf(),
        }
    }

    /// The fields of a struct or variant, with their brackets, and the list of their names.
    fn fields(&mut self, count: usize, uses_parameters: bool) -> (String, String) {
        let mut types: Vec<_> = (0..count).map(|_| self.ty(2)).collect();
        if uses_parameters {
            types.insert(self.rng.usize(..=count), "[A; N]".into());
        }
        let prefix = self.pick(&["f", "f", ""]);
        let names: Vec<_> = (0..types.len()).map(|index| format!("{prefix}{index}")).collect();
        let declaration = if prefix.is_empty() {
            format!("({})", types.join(", "))
        } else {
            let fields = names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}"));
            format!(" {{ {} }}", Vec::from_iter(fields).join(", "))
        };
        (declaration, names.join(", "))
    }

    /// The attributes with the keyword, the body, and the members as `record!` wants them.
    fn structure(&mut self, generic: bool) -> [String; 3] {
        let (repr, split) = (self.pick(STRUCT_REPRS), self.pick(&["", "#[managed(split)] "]));
        let count = self.rng.usize(1..6);
        let (body, names) = self.fields(count, generic);
        let end = if body.ends_with(')') { ";" } else { "" };
        [format!("#[repr({repr})] {split}struct"), body + end, names]
    }

    /// Likewise, for `variants!`.
    fn enumeration(&mut self, generic: bool) -> [String; 3] {
        let repr = self.pick(self.palette.enum_reprs);
        let (mut variants, mut members, mut discriminant) = (Vec::new(), Vec::new(), 0);
        for index in 0..self.rng.usize(1..5) {
            let count = self.rng.usize(usize::from(index == 0)..3);
            let (mut body, names) = self.fields(count, generic && index == 0);
            discriminant += self.rng.u8(1..50);
            if repr.starts_with(['u', 'i']) {
                body += &format!(" = {discriminant}");
            }
            variants.push(format!("V{index}{body}"));
            members.push(format!("V{index} {{ {names} }}"));
        }
        let body = format!(" {{ {} }}", variants.join(", "));
        [format!("#[repr({repr})] enum"), body, members.join(", ")]
    }

    /// The next type, and its entry for the list that the includer's `each_type!` is given.
    fn definition(&mut self) -> (String, String) {
        let index = self.weights.len();
        let (generic, is_enum) = (is_generic(index), self.rng.usize(..3) == 0);
        self.weight = 0;
        let [head, body, members] =
            if is_enum { self.enumeration(generic) } else { self.structure(generic) };
        let (describe, check) =
            if is_enum { ("variants", "check_enum") } else { ("record", "check_record") };
        let [parameters, bounded, arguments] = match generic {
            true => {
                ["<A, const N: usize>", "A: Sample + Managed + Debug, const N: usize", "<A, N>"]
            }
            false => [""; 3],
        };
        let definition = format!(
            "#[derive(Managed, Debug)] {head} T{index}{parameters}{body}\n\
             lma_tests::{describe}!([{bounded}] T{index}{arguments} {{ {members} }});\n"
        );
        let entry = format!("    T{index} {check} {},\n", self.instance(index));
        self.weights.push(self.weight);
        (definition, entry)
    }
}

fn source(seed: u64, palette: &'static Palette, count: usize) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), palette, count, weights: Vec::new(), weight: 0 };
    let (definitions, entries): (String, String) =
        (0..count).map(|_| generator.definition()).unzip();
    format!("{definitions}\neach_type! {{\n{entries}}}\n")
}

fn main() {
    let seed = env::var("LMA_TYPES_SEED")
        .map_or(0, |seed| seed.parse().expect("LMA_TYPES_SEED is a number"));
    println!("cargo::rerun-if-env-changed=LMA_TYPES_SEED");
    println!("cargo::rustc-env=LMA_TYPES_SEED={seed}");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    fs::write(out.join("any_types.rs"), source(seed, &ANYTHING, 200)).unwrap();
    fs::write(out.join("c_types.rs"), source(seed, &KNOWN_TO_C, 40)).unwrap();
}
