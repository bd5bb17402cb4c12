//! From bytes to nested forms.

use std::iter::Peekable;
use std::rc::Rc;
use std::str::Chars;

use crate::error::{Error, Result};

/// How deep parentheses may nest, which bounds every recursion over forms and expressions.
pub const MAX_NESTING: usize = 200;

pub type Name = Rc<str>;

pub struct Form {
    pub line: usize,
    pub shape: Shape,
}

pub enum Shape {
    Int(i64),
    Str(Rc<str>),
    Name(Name),
    List(Vec<Form>),
}

/// Reads every form in `source`, counting lines from `first_line`.
pub fn read(source: &[u8], first_line: usize) -> Result<Vec<Form>> {
    let text = decode(source, first_line)?;
    let mut reader = Reader { chars: text.chars().peekable(), line: first_line };
    let forms = reader.forms(0)?;
    match reader.next() {
        None => Ok(forms),
        Some(_) => Err(Error::new("this `)` closes nothing").at(reader.line)),
    }
}

fn decode(source: &[u8], first_line: usize) -> Result<String> {
    let text = str::from_utf8(source).map_err(|error| {
        let breaks = source[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Error::new("this is not UTF-8; save the script as UTF-8").at(first_line + breaks)
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
    line: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        self.chars.next().inspect(|&c| self.line += usize::from(c == '\n'))
    }

    /// Reads up to a `)` or the end.
    fn forms(&mut self, depth: usize) -> Result<Vec<Form>> {
        let mut forms = Vec::new();
        while self.chars.peek() != Some(&')')
            && let Some(first) = self.next()
        {
            let line = self.line;
            let shape = match first {
                ';' => {
                    while self.next().is_some_and(|c| c != '\n') {}
                    continue;
                }
                _ if first.is_whitespace() => continue,
                '(' => self.list(depth + 1),
                '"' => self.string(),
                _ => self.word(first),
            };
            forms.push(Form { line, shape: shape.map_err(|error| error.at(line))? });
        }
        Ok(forms)
    }

    fn list(&mut self, depth: usize) -> Result<Shape> {
        if depth > MAX_NESTING {
            return Err(Error::new(format!("parentheses nest more than {MAX_NESTING} deep")));
        }
        let forms = self.forms(depth)?;
        self.next().ok_or_else(|| Error::unfinished("this `(` is never closed"))?;
        Ok(Shape::List(forms))
    }

    fn string(&mut self) -> Result<Shape> {
        let unclosed = || Error::unfinished("this string is never closed");
        let mut text = String::new();
        loop {
            text.push(match self.next().ok_or_else(unclosed)? {
                '"' => return Ok(Shape::Str(text.into())),
                '\\' => match self.chars.next().ok_or_else(unclosed)? {
                    'n' => '\n',
                    c @ ('"' | '\\') => c,
                    c => {
                        let message = format!(r#"{c:?} cannot follow `\`: write \n, \" or \\"#);
                        return Err(Error::new(message).at(self.line));
                    }
                },
                c => c,
            });
        }
    }

    fn word(&mut self, first: char) -> Result<Shape> {
        let mut word = String::from(first);
        while let Some(c) = self.chars.next_if(|&c| !c.is_whitespace() && !"();\"".contains(c)) {
            word.push(c);
        }
        if let Some(c) = word.chars().find(|c| !c.is_alphanumeric() && !c.is_ascii_graphic()) {
            Err(Error::new(format!("unexpected character {c:?}")))
        } else if word.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit()) {
            let malformed = |_| Error::new(format!("`{word}` is not a 64-bit integer"));
            word.parse().map(Shape::Int).map_err(malformed)
        } else {
            Ok(Shape::Name(word.into()))
        }
    }
}
