use lma_gc::Managed;

#[derive(Managed)]
#[managed]
struct NoOptions(#[managed()] u8, #[managed(,)] u8, #[managed = "skip"] u8, #[managed("skip")] u8);

#[derive(Managed)]
#[managed(split = true)]
struct NeedlessValue(#[managed(skip(always))] u8);

#[derive(Managed)]
#[managed(crate)]
struct NoPath;

#[derive(Managed)]
#[managed(bound = T: Managed + Copy, U: Managed)]
struct Unquoted<T, U>(std::cell::Cell<T>, U);

#[derive(Managed)]
#[managed(bound = "T Managed")]
struct NotBounds<T>(std::cell::Cell<T>);

fn main() {}
