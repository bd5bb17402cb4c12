//! A container for each way of holding parts.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use lma_layout::{Access, Holding, Locked, Sequence, Shape};

use super::{Described, address, describe, member};

macro_rules! sequence {
    ($parts:expr, $holding:expr, |$this:ident, $access:pat_param, $each:ident| $body:block) => {
        Shape::Sequence(Sequence {
            parts: &$parts,
            holding: $holding,
            project: |value, $access, $each| {
                // SAFETY: A projection is given a value of its own type.
                let $this = unsafe { &*value.cast::<Self>() };
                $body
                Ok(())
            },
        })
    };
}

describe!([T: Described] Vec<T> = sequence!([member::<T>("element")], Holding::Owned, |this, _, each| {
    this.iter().for_each(|element| each(0, address(element)));
}));

describe!([T: Described] Option<Box<T>> = sequence!([member::<T>("")], Holding::Owned, |this, _, each| {
    this.iter().for_each(|content| each(0, address::<T>(content)));
}));

describe!([K: Described, V: Described] BTreeMap<K, V> =
    sequence!([member::<K>("key"), member::<V>("value")], Holding::Owned, |this, _, each| {
        for (key, value) in this {
            each(0, address(key));
            each(1, address(value));
        }
    })
);

describe!([T: Described] Rc<T> = sequence!(
    [member::<T>("")],
    Holding::Shared(|value, _| {
        // SAFETY: An identity function is given a value of its own type.
        let this = unsafe { &*value.cast::<Self>() };
        (Rc::strong_count(this) > 1).then(|| Rc::as_ptr(this).addr())
    }),
    |this, _, each| { each(0, address::<T>(this)); }
));

describe!([T: Described] RefCell<T> = sequence!([member::<T>("")], Holding::Guarded, |this, access, each| {
    let guard = this.try_borrow();
    if guard.is_err() && access == Access::Shared {
        return Err(Locked);
    }
    each(0, this.as_ptr().cast());
}));
