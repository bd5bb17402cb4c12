#[derive(Managed)]
pub struct Node {
    pub next: Option<Gc<Self>>,
    label: String,
}
