//! What may cross between threads. A failing case would do, but its error lists private fields.

use std::marker::PhantomData;
use std::rc::Rc;

use lma_gc::{
    AtomicGc, Gc, Heap, Loan, Managed, Mutator, Root, SendHeap, SharedHeap, View, ViewMut,
};

/// An inherent constant answers if its bound holds, and the trait's otherwise.
struct Probe<T>(PhantomData<T>);

impl<T: Send> Probe<T> {
    const SEND: bool = true;
}

impl<T: Sync> Probe<T> {
    const SYNC: bool = true;
}

trait Otherwise {
    const SEND: bool = false;
    const SYNC: bool = false;
}

impl<T> Otherwise for Probe<T> {}

macro_rules! send_and_sync {
    ($ty:ty) => {
        (Probe::<$ty>::SEND, Probe::<$ty>::SYNC)
    };
}

#[derive(Managed)]
struct Counted(Rc<u8>);

#[test]
fn a_heap_and_its_views_stay_on_their_thread() {
    assert_eq!(send_and_sync!(Heap), (false, false));
    assert_eq!(send_and_sync!(View<'_, Counted>), (false, false));
    assert_eq!(send_and_sync!(ViewMut<'_, Counted>), (false, false));
}

#[test]
fn a_handle_goes_anywhere() {
    assert_eq!(send_and_sync!(Gc<Counted>), (true, true));
    assert_eq!(send_and_sync!(AtomicGc<Counted>), (true, true));
    assert_eq!(send_and_sync!(Root<Counted>), (true, true));
    assert_eq!(send_and_sync!(Loan<Counted>), (true, true));
}

#[test]
fn each_kind_of_heap_goes_as_far_as_its_objects_allow() {
    assert_eq!(send_and_sync!(SendHeap), (true, false));
    assert_eq!(send_and_sync!(SharedHeap), (true, true));
    assert_eq!(send_and_sync!(Mutator), (false, false));
}
