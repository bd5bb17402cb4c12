//! Reads the text of a trace.

use std::fmt;
use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use super::{Kind, MAGIC, MAX_LEN, Name, ObjectId, Op, Pause, Shape, Trace, VERSION};
use crate::Model;

/// The longest text that is read as a trace.
pub const MAX_TEXT_BYTES: usize = 16 << 20;

const OPERATIONS: &str = "new, root, copy, unroot, load, store, tie, untie, watch, finalize, loan, \
                          unloan, safepoint, slices, compact, collect, collect-young or reserve";

/// Why a text is not a valid trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// The first line at fault, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

impl FromStr for Trace {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let at = |line| move |message| ParseError { line, message };
        if text.len() > MAX_TEXT_BYTES {
            return Err(at(1)(format!("a trace may have at most {MAX_TEXT_BYTES} bytes")));
        }
        // A lone CR ends a line too, or else a comment would swallow the rest of such a file.
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let lines = lines.map(Words::of);
        let mut lines = (1..).zip(lines).filter(|(_, words)| words.clone().any_left());
        let (line, header) = lines.next().unwrap_or((1, Words::of("")));
        header.version().map_err(at(line))?;
        let mut model = Model::default();
        let ops = lines.map(|(line, words)| {
            words.op().and_then(|op| model.apply(&op).map(|()| op)).map_err(at(line))
        });
        ops.collect::<Result<_, _>>().map(Self)
    }
}

/// What is left of a line, without its comment.
#[derive(Clone)]
struct Words<'a>(Peekable<SplitWhitespace<'a>>);

impl<'a> Words<'a> {
    fn of(line: &'a str) -> Self {
        Self(line.split_once('#').map_or(line, |(code, _)| code).split_whitespace().peekable())
    }

    fn version(mut self) -> Result<(), String> {
        ensure!(self.0.next() == Some(MAGIC), "a trace starts with the line `{MAGIC} {VERSION}`");
        let expected = format!("version {VERSION}, the only one that this program reads");
        self.read(&expected, |word| (word == VERSION).then_some(()))?;
        self.end()
    }

    fn op(mut self) -> Result<Op, String> {
        let op = match self.0.next().unwrap_or_default() {
            "new" => Op::New {
                object: self.name()?,
                shape: self.shape()?,
                targets: self.rest(Self::target)?,
            },
            "root" => Op::Root { root: self.name()?, object: self.name()? },
            "copy" => Op::Copy { root: self.name()?, source: self.name()? },
            "unroot" => Op::Unroot { root: self.name()? },
            "load" => Op::Load { root: self.name()?, object: self.name()?, field: self.field()? },
            "store" => {
                Op::Store { object: self.name()?, field: self.field()?, target: self.target()? }
            }
            "tie" => Op::Tie { object: self.name()?, key: self.name()?, value: self.target()? },
            "untie" => Op::Untie { object: self.name()?, key: self.name()? },
            "watch" => Op::Watch { object: self.name()? },
            "finalize" => Op::Finalize,
            "loan" => Op::Loan { loan: self.name()?, objects: self.rest(Self::name)? },
            "unloan" => Op::Unloan { loan: self.name()? },
            "safepoint" => self.pause(Pause::Safepoint)?,
            "collect" => self.pause(Pause::Collect)?,
            "collect-young" => self.pause(Pause::CollectYoung)?,
            "compact" => self.pause(Pause::Compact)?,
            "slices" => {
                let count = self.read("a number of slices up to 4294967295", number)?;
                self.pause(Pause::Slices(count))?
            }
            "reserve" => {
                let bytes = self.read("a number of bytes up to 4294967295", number)?;
                self.pause(Pause::Reserve(bytes as usize))?
            }
            other => return Err(mismatch(OPERATIONS, Some(other))),
        };
        self.end().map(|()| op)
    }

    fn pause(&mut self, call: Pause) -> Result<Op, String> {
        Ok(Op::Pause { call, extra: self.rest(Self::name)? })
    }

    fn name<N: Name>(&mut self) -> Result<N, String> {
        let expected = format!("{0} from `{1}0` to `{1}{2}`", N::NOUN, N::LETTER, u32::MAX);
        self.read(&expected, |word| number(word.strip_prefix(N::LETTER)?).map(N::from))
    }

    fn target(&mut self) -> Result<Option<ObjectId>, String> {
        if self.0.next_if_eq(&"null").is_some() { Ok(None) } else { self.name().map(Some) }
    }

    fn field(&mut self) -> Result<usize, String> {
        self.read("the number of a field", number).map(|field| field as usize)
    }

    fn shape(&mut self) -> Result<Shape, String> {
        let word = self.read("a type", Some)?;
        let (name, len) = word.split_once(':').map_or((word, None), |(a, b)| (a, Some(b)));
        let (split, name) = name.strip_prefix("split-").map_or((false, name), |rest| (true, rest));
        let Some(&(kind, _)) = Kind::ALL.iter().find(|(_, known)| *known == name) else {
            let known = Kind::ALL.map(|(_, known)| known).join(", ");
            return Err(mismatch(&format!("a type ({known})"), Some(word)));
        };
        ensure!(kind.is_struct() || !split, "a `{name}` cannot be split");
        ensure!(kind.has_len() || len.is_none(), "a `{name}` takes no length");
        let len = if kind.has_len() { len.and_then(number) } else { Some(0) };
        match len.map(|len| len as usize) {
            Some(len @ ..=MAX_LEN) => Ok(Shape { kind, split, len }),
            _ => Err(mismatch(&format!("`{name}:0` to `{name}:{MAX_LEN}`"), Some(word))),
        }
    }

    fn rest<T>(&mut self, item: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        std::iter::from_fn(|| self.any_left().then(|| item(self))).collect()
    }

    fn read<T>(
        &mut self,
        expected: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, String> {
        let word = self.0.next();
        word.and_then(parse).ok_or_else(|| mismatch(expected, word))
    }

    fn any_left(&mut self) -> bool {
        self.0.peek().is_some()
    }

    fn end(mut self) -> Result<(), String> {
        self.0.next().map_or(Ok(()), |word| Err(mismatch("the end of the line", Some(word))))
    }
}

/// Digits only: `parse` alone would let a sign into the format.
fn number(word: &str) -> Option<u32> {
    word.parse().ok().filter(|_| !word.starts_with('+'))
}

fn mismatch(expected: &str, found: Option<&str>) -> String {
    match found.map(|word| word.escape_debug().to_string()) {
        Some(word) => format!("expected {expected}, found `{word:.40}`"),
        None => format!("expected {expected}, found the end of the line"),
    }
}
