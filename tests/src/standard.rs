//! Random values of the types that `lma-gc` itself makes `Managed`.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash, RandomState};
use std::marker::PhantomData;
use std::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::task::Poll;

use indexmap::{IndexMap, IndexSet};
use lma_gc::{AtomicGc, Managed};
use smallvec::SmallVec;

use crate::{Sample, Sampler, variants};

macro_rules! samples {
    (|$sampler:ident| $([$($generics:tt)*] $ty:ty => $value:expr;)*) => {$(
        impl<$($generics)*> Sample for $ty {
            fn sample($sampler: &mut Sampler) -> Self {
                $value
            }
        }
    )*};
}

samples! { |_sampler|
    [] () => {};
    [] RandomState => Self::new();
    [] hashbrown::DefaultHashBuilder => Self::default();
    [T: ?Sized] PhantomData<T> => Self;
}

samples! { |s|
    [] bool => s.rng.bool();
    [] char => s.rng.char(..);
    [] u8 => s.rng.u8(..);
    [] i16 => s.rng.i16(..);
    [] u32 => s.rng.u32(..);
    [] i128 => s.rng.i128(..);
    [] f32 => s.rng.f32();
    [] f64 => s.rng.f64();
    [] String => s.parts::<char>().into_iter().collect();

    [A: Sample] (A,) => (s.part(),);
    [A: Sample, B: Sample] (A, B) => (s.part(), s.part());
    [A: Sample, B: Sample, C: Sample] (A, B, C) => (s.part(), s.part(), s.part());
    [T: Sample, const N: usize] [T; N] => std::array::from_fn(|_| s.part());
    [T: Sample] Option<T> => (s.choose(4) != 0).then(|| s.part());
    [T: Sample] Reverse<T> => Reverse(s.part());
    [T: Sample] Range<T> => s.part()..s.part();
    [T: Sample] RangeInclusive<T> => s.part()..=s.part();
    [T: Sample] RangeFrom<T> => s.part()..;
    [T: Sample] RangeTo<T> => ..s.part();
    [T: Sample] RangeToInclusive<T> => ..=s.part();

    [T: Sample] &'static T => Box::leak(s.part());
    [T: Sample] &'static [T] => s.parts().leak();
    [T: Sample + Clone] Cow<'static, [T]> =>
        if s.rng.bool() { Self::Borrowed(s.part()) } else { Self::Owned(s.part()) };
    [T: Sample] Box<T> => Self::new(s.part());
    [T: Sample] Pin<Box<T>> => Box::pin(s.part());
    [T: Sample] Rc<T> => Self::new(s.part());
    [T: Sample] Arc<T> => Self::new(s.part());
    [T: Sample] Box<[T]> => s.parts().into();
    [T: Sample] Rc<[T]> => s.parts().into();
    [T: Sample] Arc<[T]> => s.parts().into();

    [T: Sample + Managed] AtomicGc<T> => Self::new(s.part());
    [T: Sample] Cell<T> => Self::new(s.part());
    [T: Sample] RefCell<T> => Self::new(s.part());
    [T: Sample] Mutex<T> => Self::new(s.part());
    [T: Sample] RwLock<T> => Self::new(s.part());
    [T: Sample] OnceCell<T> => s.part::<Option<T>>().map(Self::from).unwrap_or_default();
    [T: Sample] OnceLock<T> => s.part::<Option<T>>().map(Self::from).unwrap_or_default();

    [T: Sample] Vec<T> => s.parts();
    [T: Sample] LinkedList<T> => s.parts().into_iter().collect();
    [T: Sample, const N: usize] SmallVec<[T; N]> => s.parts().into_iter().collect();
    [T: Sample + Ord] BinaryHeap<T> => s.parts().into();
    [T: Sample + Ord] BTreeSet<T> => s.parts().into_iter().collect();
    [K: Sample + Ord, V: Sample] BTreeMap<K, V> => entries(s).into_iter().collect();
    // Wraps round the end of its buffer.
    [T: Sample] VecDeque<T> => {
        let mut deque = Self::from(s.parts());
        s.parts().into_iter().for_each(|part| deque.push_front(part));
        deque
    };
    [T: Sample] hashbrown::HashTable<T> => {
        let mut table = Self::new();
        for part in s.parts() {
            table.insert_unique(0, part, |_| 0);
        }
        table
    };
}

variants!([T: Sample, E: Sample] Result<T, E> { Ok { 0 }, Err { 0 } });
variants!([B: Sample, C: Sample] ControlFlow<B, C> { Continue { 0 }, Break { 0 } });
variants!([T: Sample] Bound<T> { Unbounded {}, Included { 0 }, Excluded { 0 } });
variants!([T: Sample] Poll<T> { Pending {}, Ready { 0 } });

/// Entries with distinct keys, so that a map drops none of their handles.
fn entries<K: Sample + Eq, V: Sample>(sampler: &mut Sampler) -> Vec<(K, V)> {
    let mut entries = Vec::new();
    for key in sampler.parts() {
        if entries.iter().all(|(other, _)| *other != key) {
            entries.push((key, sampler.part()));
        }
    }
    entries
}

macro_rules! hashed {
    ($($map:ty, $set:ty;)*) => {$(
        samples! { |s|
            [K: Sample + Hash + Eq, V: Sample, S: Sample + BuildHasher] $map => {
                let mut map = Self::with_hasher(s.part());
                map.extend(entries::<K, V>(s));
                map
            };
            [K: Sample + Hash + Eq, S: Sample + BuildHasher] $set => {
                let mut set = Self::with_hasher(s.part());
                set.extend(s.parts::<K>());
                set
            };
        }
    )*};
}

hashed! {
    HashMap<K, V, S>, HashSet<K, S>;
    IndexMap<K, V, S>, IndexSet<K, S>;
    hashbrown::HashMap<K, V, S>, hashbrown::HashSet<K, S>;
}
