//! Random values of any managed type, and the checks that every such type must pass.
//!
//! A [`Sampler`] remembers which handles it put into each value. That is a third account, beside
//! those of the generated scanner and the oracle, so a mistake that those two share still shows.
//!
//! The values and the generated types follow from `LMA_TYPES_SEED` at build time, which is 0 unless
//! it is set.

mod checks;
mod macros;
#[cfg(doctest)]
mod manual;
mod sampler;
mod standard;

pub use checks::{Inspect, Witness, check, check_enum, check_record};
pub use sampler::{Sample, Sampler, assert_scanners_find};
#[doc(hidden)]
pub use {memoffset, pastey};

/// Runs `test` on a thread with that many bytes of stack, and passes on its panic.
pub fn on_stack(bytes: usize, test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(bytes).spawn(test).unwrap();
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

/// The message with which `action` must panic.
#[track_caller]
pub fn panic_message<T>(action: impl FnOnce() -> T) -> String {
    let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(action)) else {
        panic!("the action did not panic");
    };
    let literal = panic.downcast_ref::<&str>().map(ToString::to_string);
    literal.unwrap_or_else(|| *panic.downcast().expect("a panic with a message"))
}
