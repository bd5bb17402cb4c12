//! What users have stored stays good. A failure here means that the code must change, not the test.

#![cfg(all(feature = "alloc", target_pointer_width = "64"))]

mod common;

use std::cell::RefCell;
use std::rc::Rc;

use common::cc::run_main;
use common::*;
use lma_layout::c_header;

choice!(#[repr(C, u8)] Value[u8, true] { Nil {} = 0, Env { frame: Ref<Frame, false> } = 1 });
record!(#[repr(C)] Frame { depth: u16 => Payload, values: [Value; 3] => Topology, name: Ref<Str> => Topology });

/// The header that release 0.1 wrote for `Frame`.
const STORED: &str = include_str!("stored/format_1.h");

#[test]
fn a_stored_header_means_the_same_beside_a_new_one() {
    let new = c_header("now", &[Frame::DESCRIPTOR]).unwrap();
    let body = r#"const lma_gc_table_t *tables[] = {LMA_storedFrameTable(), LMA_nowFrameTable()};
        for (int index = 0; index < 2; index++)
        {
            const lma_gc_table_t *frame = tables[index];
            const lma_gc_slot_t *values = &frame->slots[0], *name = &frame->slots[1];
            const lma_gc_table_t *value = values->table(), *text = name->table();
            CHECK(frame->version == 1 && frame->shape == 1 && frame->flags == 1)
            CHECK(frame->fingerprint == STORED_FRAME_FINGERPRINT && frame->slot_count == 2)
            CHECK(frame->size == 56 && frame->alignment == 8 && frame->payload_size == 2)
            CHECK(values->kind == 4 && values->count == 3 && values->stride == 16)
            CHECK(name->kind == 1 && name->flags == 1 && name->offset == 48)
            CHECK(value->shape == 2 && value->tag_offset == 0 && value->tag_size == 1)
            CHECK(value->variants[1].tag == 1 && value->variants[1].slots[0].offset == 8)
            CHECK(text->shape == 3 && text->size == 8 && text->element_size == 1)
        }"#;
    // Whichever comes first supplies the format to both.
    run_main("stored-first", &format!("{STORED}{new}"), body);
    run_main("stored-last", &format!("{new}{STORED}"), body);
}

#[test]
fn fingerprints_of_the_other_shapes_stay_the_same() {
    choice!(#[repr(C)] Loose { Nil {} = 0, Text { text: String, hidden: Hidden } = 1 });
    choice!(#[repr(i8)] Flat[i8, false] { Only { flag: bool } = 0 });
    record!(#[repr(C)] Rest {
        shared: Rc<RefCell<Vec<Loose>>>, flat: Flat, letter: char, real: f32, raw: *const u8, any: Any,
    });
    assert_eq!(Rest::DESCRIPTOR.fingerprint(), 0x5a72_8a45_cfaf_59f3);
}
