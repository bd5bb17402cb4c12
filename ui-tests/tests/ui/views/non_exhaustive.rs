use lma_gc::Fields;
use lma_ui_tests::Extensible;

fn take_apart(fields: Fields<'_, Extensible>) {
    let Fields::<Extensible> { version: _ } = fields;
}

fn main() {}
