//! From forms to expressions. Code holds no handles, so it lives outside the heap.

use std::rc::Rc;

use crate::error::{Error, Result};
use crate::reader::{self, Form, Name, Shape};

/// Each special form, and how it is written.
pub const SPECIAL_FORMS: [(&str, &str); 7] = [
    ("def", "(def name value)"),
    ("set", "(set name value)"),
    ("fn", "(fn (parameter...) body...)"),
    ("if", "(if test then else)"),
    ("while", "(while test body...)"),
    ("do", "(do body...)"),
    ("try", "(try attempt error-name handler...)"),
];

pub struct Expr {
    pub line: usize,
    pub kind: Kind,
}

pub enum Kind {
    Nil,
    Bool(bool),
    Int(i64),
    Str(Rc<str>),
    Variable(Name),
    Def(Name, Box<Expr>),
    Set(Name, Box<Expr>),
    Fn(Rc<Lambda>),
    If { test: Box<Expr>, then: Box<Expr>, otherwise: Box<Expr> },
    While { test: Box<Expr>, body: Vec<Expr> },
    Do(Vec<Expr>),
    Try { attempt: Box<Expr>, error_name: Name, handler: Vec<Expr> },
    Call { callee: Box<Expr>, arguments: Vec<Expr> },
}

pub struct Lambda {
    pub parameters: Vec<Name>,
    pub body: Vec<Expr>,
}

/// Parses a program whose first line has the number `first_line`.
pub fn parse(source: &[u8], first_line: usize) -> Result<Vec<Expr>> {
    expressions(&reader::read(source, first_line)?)
}

fn expressions(forms: &[Form]) -> Result<Vec<Expr>> {
    forms.iter().map(expression).collect()
}

fn boxed(form: &Form) -> Result<Box<Expr>> {
    expression(form).map(Box::new)
}

fn expression(form: &Form) -> Result<Expr> {
    let kind = match &form.shape {
        Shape::Int(number) => Kind::Int(*number),
        Shape::Str(text) => Kind::Str(text.clone()),
        Shape::Name(word) => match constant(word) {
            Some(constant) => constant,
            None => Kind::Variable(variable(form)?),
        },
        Shape::List(forms) => compound(forms).map_err(|error| error.at(form.line))?,
    };
    Ok(Expr { line: form.line, kind })
}

fn compound(forms: &[Form]) -> Result<Kind> {
    let [head, rest @ ..] = forms else {
        return Err(Error::new("`()` calls nothing; the empty list is `(list)`"));
    };
    let keyword = if let Shape::Name(word) = &head.shape { &**word } else { "" };
    Ok(match (keyword, rest) {
        ("def", [name, value]) => Kind::Def(variable(name)?, boxed(value)?),
        ("set", [name, value]) => Kind::Set(variable(name)?, boxed(value)?),
        ("fn", [Form { shape: Shape::List(names), .. }, body @ ..]) => {
            Kind::Fn(Rc::new(Lambda { parameters: parameters(names)?, body: expressions(body)? }))
        }
        ("if", [test, then, otherwise]) => {
            Kind::If { test: boxed(test)?, then: boxed(then)?, otherwise: boxed(otherwise)? }
        }
        ("while", [test, body @ ..]) => {
            Kind::While { test: boxed(test)?, body: expressions(body)? }
        }
        ("do", body) => Kind::Do(expressions(body)?),
        ("try", [attempt, name, handler @ ..]) => Kind::Try {
            attempt: boxed(attempt)?,
            error_name: variable(name)?,
            handler: expressions(handler)?,
        },
        _ => match usage(keyword) {
            Some(usage) => return Err(Error::new(format!("expected `{usage}`"))),
            None => Kind::Call { callee: boxed(head)?, arguments: expressions(rest)? },
        },
    })
}

fn parameters(forms: &[Form]) -> Result<Vec<Name>> {
    let mut names = Vec::new();
    for form in forms {
        let name = variable(form)?;
        if names.contains(&name) {
            return Err(Error::new(format!("two parameters are named `{name}`")).at(form.line));
        }
        names.push(name);
    }
    Ok(names)
}

fn variable(form: &Form) -> Result<Name> {
    let problem = match &form.shape {
        Shape::Name(word) if constant(word).is_some() || usage(word).is_some() => {
            format!("`{word}` is a keyword, not a variable")
        }
        Shape::Name(name) => return Ok(name.clone()),
        _ => "expected the name of a variable".to_owned(),
    };
    Err(Error::new(problem).at(form.line))
}

fn constant(word: &str) -> Option<Kind> {
    match word {
        "nil" => Some(Kind::Nil),
        "true" => Some(Kind::Bool(true)),
        "false" => Some(Kind::Bool(false)),
        _ => None,
    }
}

fn usage(word: &str) -> Option<&'static str> {
    SPECIAL_FORMS.iter().find(|(keyword, _)| *keyword == word).map(|&(_, usage)| usage)
}
