use lma_gc::Managed;

#[derive(Managed)]
#[managed(crate = nowhere)]
struct Point {
    x: f32,
    y: f32,
}

fn main() {}
