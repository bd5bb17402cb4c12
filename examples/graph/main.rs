//! A document tree in which every link has a link back, edited with no `Rc`, `Weak` or `RefCell`.
//!
//! ```text
//! cargo run --release --example graph
//! ```

#![forbid(unsafe_code)]

mod document;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};

use document::{Document, Place};

fn main() -> Result<(), Box<dyn Error>> {
    edit(&mut io::stdout().lock())
}

fn edit(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let mut document = Document::new("Bread");
    let top = document.top();
    let method = document.add(top, "Method");
    document.add(method, "Knead");
    document.add(method, "Bake");
    let ingredients = document.add(top, "Ingredients");
    document.add(ingredients, "Flour");
    let story = document.add(top, "How I came to love bread");
    let childhood = document.add(story, "My childhood");
    writeln!(out, "{document}")?;

    writeln!(out, "Move the ingredients up, and cut the story:")?;
    document.place(ingredients, Place::Before(method))?;
    document.detach(story);
    writeln!(out, "{document}")?;

    // A root on any node keeps its whole tree, because children lead to their parents.
    let clipboard = document.keep(childhood);
    writeln!(out, "Freed while the clipboard holds a part of the story: {}", document.collect())?;
    drop(clipboard);
    writeln!(out, "Freed once it is cleared: {}", document.collect())?;
    writeln!(out, "The story's handle still works: {}", document.contains(story))?;

    if let Err(refusal) = document.place(top, Place::LastIn(method)) {
        writeln!(out, "Moving the title into the method: {refusal}")?;
    }
    Ok(())
}
