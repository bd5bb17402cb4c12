use lma_gc::Managed;

struct Socket;

#[derive(Managed)]
#[managed(skip)]
struct OnStruct(Socket);

#[derive(Managed)]
#[managed(trace)]
enum OnEnum {
    Open(Socket),
}

#[derive(Managed)]
struct OnField {
    #[managed(split, bound = "", crate = lma_gc)]
    port: u16,
}

#[derive(Managed)]
enum OnVariant {
    #[managed(skip)]
    Open(Socket),
    #[managed(split)]
    Closed,
}

#[derive(Managed)]
struct OnParameter<#[managed(skip)] T, #[managed(bound = "")] const N: usize>([T; N]);

fn main() {}
