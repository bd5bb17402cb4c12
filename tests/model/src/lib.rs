//! Runs sequences of heap operations on lma and on a model of reachability, and compares the two.
//!
//! A [`Trace`] is such a sequence, free of addresses. The [`Model`] says which traces are valid and
//! what must survive them, and knows nothing of the collector. [`replay`] runs a trace under a
//! [`Setup`], [`explore`] tries random ones, and [`shrink`] cuts a failing one down.
//! `docs/traces.md` has the text format.
//!
//! ```
//! use lma_model::{Setup, Trace, replay};
//!
//! let trace: Trace = "lma-trace 1
//!     new o1 leaf
//!     new o2 node o2 o1
//!     new o3 node o2
//!     collect o2"
//!     .parse()?;
//! let outcome = replay(&trace, Setup::DEFAULT)?;
//! assert_eq!(outcome.survivors.to_string(), "o1 leaf\no2 node 0=o2 1=o1\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Returns the formatted message as the error, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*).into());
        }
    };
}

mod explore;
mod generate;
mod model;
mod port;
mod relay;
mod replay;
mod run;
mod setup;
mod shrink;
mod subject;
mod trace;

pub use explore::{Counterexample, explore};
pub use generate::traces;
pub use model::Model;
pub use port::{MeteredPort, Provider, Reading};
pub use replay::{Failure, Outcome, panic_message, replay, replay_on};
pub use setup::Setup;
pub use shrink::shrink;
pub use trace::{
    Kind, LoanId, MAX_LEN, MAX_TEXT_BYTES, ObjectId, Op, ParseError, Pause, RootId, Shape, Trace,
};
