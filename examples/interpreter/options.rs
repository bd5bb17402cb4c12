//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use lma_gc::Config;

use crate::natives::BUILTINS;
use crate::reader::MAX_NESTING;
use crate::show::MAX_SHOWN;
use crate::syntax::SPECIAL_FORMS;
use crate::vm::MAX_DEPTH;

const DEFAULT_LIMIT_MIB: usize = 256;

pub struct Options {
    pub help: bool,
    pub script: Option<PathBuf>,
    pub config: Config,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let config = Config::new().soft_limit(DEFAULT_LIMIT_MIB << 20);
        let mut options = Self { help: false, script: None, config };
        while let Some(argument) = arguments.next() {
            match &*argument.to_string_lossy() {
                "-h" | "--help" => options.help = true,
                "--stress" => options.config = options.config.stress(true),
                "--memory-limit" => {
                    let limit = arguments.next().and_then(|size| parse_size(size.to_str()?));
                    let limit = limit.ok_or("`--memory-limit` needs a size such as 512K or 64M")?;
                    options.config = options.config.soft_limit(limit);
                }
                flag if flag.starts_with('-') => return Err(format!("unknown option `{flag}`")),
                extra if options.script.is_some() => {
                    return Err(format!("`{extra}` is a second script; give only one"));
                }
                _ => options.script = Some(argument.into()),
            }
        }
        Ok(options)
    }
}

fn parse_size(size: &str) -> Option<usize> {
    let size = size.to_ascii_uppercase();
    let (digits, unit) = [("K", 1 << 10), ("M", 1 << 20), ("G", 1 << 30), ("", 1)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((size.strip_suffix(suffix)?, unit)))?;
    digits.parse::<usize>().ok()?.checked_mul(unit)
}

pub fn help() -> String {
    let forms = SPECIAL_FORMS.map(|(_, usage)| usage).join("\n  ");
    let functions = BUILTINS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" ");
    format!(
        "\
Usage: interpreter [--stress] [--memory-limit SIZE] [SCRIPT]

Runs SCRIPT, or else each form from standard input.

Options:
  --stress             Collect at every safepoint, to find missing roots
  --memory-limit SIZE  Bytes, or a number with K, M or G [default: {DEFAULT_LIMIT_MIB}M]
  -h, --help           Print this text

Values:
  nil, true, false, 64-bit integers, \"strings\", lists, weak tables and functions

Forms:
  (function argument...)
  {forms}
  ; a comment

Functions:
  {functions}

Finding leaks:
  An entry of a weak table lasts while its key does. Keys are objects, compared by identity.
  (why-alive object) prints a shortest path to it from the running program.

Limits:
  Parentheses nest {MAX_NESTING} deep, and expressions and calls under way {MAX_DEPTH} deep.
  A printed list is cut short after {MAX_SHOWN} items.
"
    )
}
