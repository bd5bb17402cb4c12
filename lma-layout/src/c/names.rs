//! Valid and distinct C identifiers for any Rust names.
//!
//! A name is reduced to lower-case ASCII words, which are joined in the style that its use calls
//! for. So none starts with `_` and a capital or contains `__`, which C and C++ reserve, and no
//! member can meet an upper-case macro.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::Enum;
use crate::parts::Part;

/// The keywords of C23 and C++23, and the lower-case object-like macros of compilers and of C's own
/// headers.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit \
    continue decltype default delete do double dynamic_cast else enum errno explicit export extern \
    false float for friend goto i386 if imaginary inline int linux long math_errhandling mips \
    mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected \
    public register reinterpret_cast requires restrict return short signed sizeof sparc static \
    static_assert static_cast stderr stdin stdout struct sun switch template this thread_local \
    throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual \
    void volatile while xor xor_eq";

/// How the words of an identifier are joined.
#[derive(Clone, Copy)]
pub(super) enum Style {
    /// `demo_list_node_t`
    Typedef,
    /// `DemoListNode`
    Tag,
    /// `LMA_demoListNode`
    Function,
    /// `lma_demoListNode`
    Private,
    /// `DEMO_LIST_NODE`
    Macro,
    /// `list_node`, or `int_` for a keyword and `_0` for a position
    Member,
}

impl Style {
    #[inline]
    fn spell(self, words: &str) -> String {
        match self {
            Self::Typedef => format!("{words}_t"),
            Self::Tag => capitalised(words),
            Self::Function => format!("LMA_{}", camel_case(words)),
            Self::Private => format!("lma_{}", camel_case(words)),
            Self::Macro => words.to_ascii_uppercase(),
            Self::Member if words.starts_with(|c: char| c.is_ascii_digit()) => format!("_{words}"),
            // In C++ a member hides a type of the same name, and all of ours end in `_t`.
            Self::Member if words.ends_with("_t") || RESERVED.split(' ').any(|it| it == words) => {
                format!("{words}_")
            }
            Self::Member => words.into(),
        }
    }
}

#[inline]
fn camel_case(words: &str) -> String {
    let (first, rest) = words.split_once('_').unwrap_or((words, ""));
    format!("{first}{}", capitalised(rest))
}

#[inline]
fn capitalised(words: &str) -> String {
    let words = words.split('_').filter_map(|word| word.split_at_checked(1));
    words.map(|(initial, rest)| initial.to_ascii_uppercase() + rest).collect()
}

/// The words of `name`, at least one, joined by `_`. Beyond ASCII, `é` is the word `u00e9`.
#[inline]
pub(super) fn words(name: &str) -> String {
    let mut spaced = String::new();
    let mut previous = ' ';
    for (index, c) in name.char_indices() {
        if c.is_ascii_alphanumeric() {
            // A capital starts a word, except within an acronym: `HTTPServer` has two.
            let before_lower = name[index + 1..].starts_with(|c: char| c.is_ascii_lowercase());
            if c.is_ascii_uppercase() && (before_lower || !previous.is_ascii_uppercase()) {
                spaced.push(' ');
            }
            spaced.push(c.to_ascii_lowercase());
        } else if c.is_ascii() {
            spaced.push(' ');
        } else {
            spaced += &format!(" u{:04x} ", u32::from(c));
        }
        previous = c;
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    if words.is_empty() { "unnamed".into() } else { words.join("_") }
}

/// The member of the C union for each variant.
#[inline]
pub(super) fn variant_names(choice: &Enum) -> Vec<String> {
    let names: Vec<_> = choice.variants.iter().map(|variant| variant.name).collect();
    Scope::default().claim_members(&names)
}

/// The identifiers that are taken in one name space.
#[derive(Default)]
pub(super) struct Scope(BTreeSet<String>);

impl Scope {
    /// Takes the identifier for `words`, or else the first that is free with a number after them.
    #[inline]
    pub(super) fn claim(&mut self, style: Style, words: &str) -> String {
        let mut name = style.spell(words);
        let mut number = 1;
        while !self.0.insert(name.clone()) {
            number += 1;
            name = style.spell(&format!("{words}_{number}"));
        }
        name
    }

    /// Takes a typedef for `words`, and gives the stem of its other identifiers along with it.
    #[inline]
    pub(super) fn claim_type(&mut self, words: &str) -> (String, String) {
        let typedef = self.claim(Style::Typedef, words);
        (typedef[..typedef.len() - "_t".len()].into(), typedef)
    }

    /// Takes a member name for each of `parts` that has bytes.
    #[inline]
    pub(super) fn claim_parts<'a>(
        &mut self,
        parts: &'a [Part],
    ) -> impl Iterator<Item = (String, &'a Part)> + use<'a> {
        let parts = parts.iter().filter(|part| part.ty.layout.size() > 0);
        let names: Vec<_> = parts.clone().map(|part| part.name).collect();
        self.claim_members(&names).into_iter().zip(parts)
    }

    /// Takes a member name for each of `names`.
    #[inline]
    fn claim_members(&mut self, names: &[&str]) -> Vec<String> {
        // A name that C can keep goes first. Otherwise `a` in C might be the `_a` of Rust.
        let keep = |&name: &&str| {
            let unchanged = Style::Member.spell(&words(name)) == name;
            (unchanged && self.0.insert(name.into())).then(|| name.into())
        };
        let kept: Vec<_> = names.iter().map(keep).collect();
        let claim = |(kept, name): (Option<String>, &&str)| {
            kept.unwrap_or_else(|| self.claim(Style::Member, &words(name)))
        };
        kept.into_iter().zip(names).map(claim).collect()
    }
}

impl FromIterator<String> for Scope {
    #[inline]
    fn from_iter<I: IntoIterator<Item = String>>(taken: I) -> Self {
        Self(taken.into_iter().collect())
    }
}
