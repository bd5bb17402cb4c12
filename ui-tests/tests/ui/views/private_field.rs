use lma_gc::{Gc, Heap};

mod bank {
    #[derive(lma_gc::Managed)]
    pub struct Account {
        pub owner: String,
        balance: u64,
    }

    #[derive(lma_gc::Managed)]
    pub struct Pin(u16);
}

fn rob(heap: &mut Heap, account: Gc<bank::Account>, pin: Gc<bank::Pin>) {
    heap.view(account).owner();
    heap.view(account).balance();
    heap.view(account).into_fields().balance;
    heap.view_mut(account).balance();
    heap.view_mut(account).balance_mut();
    heap.view_mut(account).set_balance(0);
    heap.view_mut(account).into_fields().balance;
    heap.view(pin)._0();
    heap.view(pin).into_fields().0;
}

fn main() {}
