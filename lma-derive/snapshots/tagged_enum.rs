#[derive(Managed)]
#[repr(u8)]
enum Value {
    Nil = 1,
    Int(i64),
    Closure { code: u32, env: Gc<Frame> } = 8,
}
