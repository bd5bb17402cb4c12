//! Any Rust names give valid and distinct C names, and are otherwise only text.

#![cfg(feature = "alloc")]

mod common;

use common::cc::run_main;
use common::forge::*;
use common::*;
use lma_layout::{HeaderError, c_header};

#[test]
fn members_avoid_keywords_macros_types_and_each_other() {
    let members = [
        ("int", "int_"),
        ("class", "class_"),
        ("_Bool", "bool_"),
        ("__x", "x"),
        ("NULL", "null"),
        ("stdin", "stdin_"),
        ("uint8_t", "uint8_t_"),
        ("größe", "gr_u00f6_u00df_e"),
        ("_a", "a_2"),
        ("a", "a"),
        ("A", "a_3"),
        ("HTTPServer", "http_server"),
        ("0", "_0"),
        ("", "unnamed"),
    ];
    let ty = bytes_named::<()>(|| "app::Odd", &members.map(|(rust, _)| rust));
    let check = |(offset, (_, c))| format!("CHECK(offsetof(x_odd_t, {c}) == {offset})\n");
    let body: String = members.into_iter().enumerate().map(check).collect();
    run_main("members", &c_header("x", &[ty]).unwrap(), &body);
}

#[test]
fn types_with_like_names_stay_apart() {
    choice!(#[repr(C, u8)] Value[u8, true] { Int { a: u8 } = 0 });
    let types = [
        bytes_named::<[(); 1]>(|| "app::tree::Node", &["a"]),
        bytes_named::<[(); 2]>(|| "app::list::Node", &["a", "b"]),
        bytes_named::<[(); 3]>(|| "app::list::Node", &["a", "b", "c"]),
        bytes_named::<[(); 4]>(|| "app::Id<app::Left>", &["a"]),
        bytes_named::<[(); 5]>(|| "app::Id<app::Right>", &["a", "b"]),
        bytes_named::<[(); 6]>(|| "app::Knoten<ä>", &["a"]),
        bytes_named::<[(); 7]>(|| "app::ValueInt", &["b", "c", "a"]),
        Value::DESCRIPTOR,
    ];
    let header = c_header("my_vm", &types).unwrap();
    assert!(!header.contains("my_vm_node_t"));
    let body = "CHECK(sizeof(my_vm_app_tree_node_t) == 1 && sizeof(my_vm_app_list_node_t) == 2)
        CHECK(sizeof(my_vm_app_list_node_2_t) == 3 && LMA_myVmAppListNode2Table()->size == 3)
        CHECK(sizeof(my_vm_id_left_t) == 1 && sizeof(struct MyVmIdRight) == 2)
        CHECK(sizeof(my_vm_knoten_u00e4_t) == 1)
        CHECK(MY_VM_VALUE_INT_OFFSET_A == 2 && MY_VM_VALUE_INT_2_OFFSET_A == 1)";
    run_main("types", &header, body);
}

#[test]
fn names_stay_text_in_strings_and_comments() {
    const ODD: &str = "a */ b /* \"c\" ??/\n#error d\r \u{202e}é1 \t7 %s \\";
    record!(Holder { edge: Any });
    let types = [bytes_named::<()>(|| ODD, &[ODD]), with_fields::<Holder>(|it| it[0].name = ODD)];
    let header = c_header("x", &types).unwrap();
    assert!(header.is_ascii());
    let body = r#"printf("%s|", LMA_xHolderTable()->slots[0].name);
        printf("%s", LMA_xABCErrorDU202eU00e917STable()->name);"#;
    assert_eq!(run_main("text", &header, body), format!("{ODD}|{ODD}"));
}

#[test]
fn a_name_too_long_for_a_c_string_is_cut() {
    let ty = bytes_named::<()>(|| format!("{}::Long", "é".repeat(3000)).leak(), &["a"]);
    let body = r#"printf("%s", LMA_xLongTable()->name);"#;
    assert_eq!(run_main("long", &c_header("x", &[ty]).unwrap(), body), "é".repeat(2047));
}

#[test]
fn the_headers_own_name_must_be_a_plain_prefix() {
    for name in ["", "Vm", "1vm", "_vm", "vm_", "my__vm", "my-vm", "vm.h", "é", "lma", "lma_gc_x"]
    {
        assert_eq!(c_header(name, &[]), Err(HeaderError::Name(name.into())));
    }
    for name in ["vm2", "lma_test"] {
        assert!(c_header(name, &[]).is_ok(), "{name}");
    }
}
