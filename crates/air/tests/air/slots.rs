//! What only the host knows of its slots: which are null, which hold the same, and where they lie.

use shadelift_ir::interface::{ResourceKind, RuntimeValue, Space};
use shadelift_ir::{ErrorKind, Options};

use crate::kernel::Kernel;

const THIRD: &str = r#"!"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read""#;

/// Stores the `i1` called `%r`. `%other` is `buffer2`.
fn testing(instructions: &str, options: &str) -> Kernel {
    let body = format!("{instructions}\n%v = zext i1 %r to i32\nstore i32 %v, device %out");
    let mut kernel = Kernel::new(body).argument("device %other", THIRD);
    kernel.options = Options::from_json(options).unwrap();
    kernel
}

/// The first output word, with `%in` and `%other` at these addresses.
fn placed(mut kernel: Kernel, [input, other]: [u64; 2]) -> u32 {
    kernel.addresses = [("buffer0", input), ("buffer2", other)].into();
    kernel.run(1, &[10, 11], 2)[0]
}

fn settled(mut kernel: Kernel) -> u32 {
    assert_eq!(kernel.lift().unwrap().interface.runtime_data, []);
    kernel.run(1, &[10, 11], 2)[0]
}

#[test]
fn two_slots_compare_as_their_addresses_do() {
    let equal = "%r = icmp eq device %in, %other";
    assert_eq!(placed(testing(equal, "{}"), [64, 64]), 1);
    assert_eq!(placed(testing(equal, "{}"), [64, 64 + (1 << 32)]), 0);
    let meets = "%end = getelementptr i32, device %in, i32 4\n%r = icmp eq device %end, %other";
    assert_eq!(placed(testing(meets, "{}"), [0xffff_fff0, 1 << 32]), 1);
    let below = "%r = icmp ult device %other, %in";
    assert_eq!([[64, 32], [32, 64]].map(|places| placed(testing(below, "{}"), places)), [1, 0]);
    let apart = "%a = ptrtoint device %in to i64\n%b = ptrtoint device %other to i64
        %d = sub i64 %b, %a\n%r = icmp eq i64 %d, 48";
    assert_eq!(placed(testing(apart, "{}"), [16, 64]), 1);

    assert_eq!(settled(testing(equal, r#"{"resources": {"buffer0": {"same_as": "buffer2"}}}"#)), 1);
    assert_eq!(settled(testing(equal, r#"{"air": {"other_slots_distinct": true}}"#)), 0);
}

#[test]
fn an_empty_slot_is_null() {
    let direct = "%r = icmp eq device %other, null";
    let as_integer = "%kept = alloca i64\nstore device %other, ptr %kept
        %bits = load i64, ptr %kept\n%r = icmp eq i64 %bits, 0";
    let converted = "%bits = ptrtoint device %other to i64\n%r = icmp eq i64 %bits, 0";
    for test in [direct, as_integer, converted] {
        assert_eq!([0, 64].map(|other| placed(testing(test, "{}"), [32, other])), [1, 0], "{test}");
        assert_eq!(settled(testing(test, r#"{"resources": {"buffer2": {"unbound": true}}}"#)), 1);
    }
    assert_eq!(settled(testing(direct, r#"{"resources": {"buffer2": {"unbound": false}}}"#)), 0);
}

#[test]
fn each_element_of_an_array_of_textures_may_be_null() {
    let test = "%slot = getelementptr i64, ptr %images, i32 %t\n%image = load device , ptr %slot
        %r = call i1 @air.is_null_texture_2d(device %image)\n%v = zext i1 %r to i32
        %own = getelementptr i32, device %out, i32 %t\nstore i32 %v, device %own";
    let mut kernel = Kernel::new(test).argument(
        "ptr %images",
        r#"!"air.texture", !"air.location_index", i32 4, i32 3, !"air.sample", !"air.arg_type_name", !"array<texture2d<float, sample>, 3>""#,
    );
    kernel.addresses = [("texture4[1]", 0)].into();
    assert_eq!(kernel.run(3, &[], 3), [0, 1, 0]);
    kernel.options =
        Options::from_json(r#"{"resources": {"texture4": {"unbound": true}}}"#).unwrap();
    assert_eq!(kernel.run(3, &[], 3), [1, 1, 1]);
}

#[test]
fn slots_that_are_the_same_see_each_others_stores() {
    let body = "%old = load i32, ptr addrspace(2) %fixed\nstore i32 7, device %out
        %new = load i32, ptr addrspace(2) %fixed\n%sum = add i32 %old, %new
        %second = getelementptr i32, device %other, i32 1\nstore i32 %sum, device %second";
    let mut kernel = Kernel::new(body).argument("device %other", THIRD).argument(
        "ptr addrspace(2) %fixed",
        r#"!"air.buffer", !"air.buffer_size", i32 4, !"air.location_index", i32 3, i32 1, !"air.read""#,
    );
    let chain =
        r#"{"resources": {"buffer3": {"same_as": "buffer2"}, "buffer2": {"same_as": "buffer1"}}}"#;
    kernel.options = Options::from_json(chain).unwrap();
    assert_eq!(kernel.run_on(1, &[], &[100, 0]), [7, 107]);
}

#[test]
fn options_that_cannot_hold_are_errors() {
    for (resources, kind) in [
        (
            r#""buffer2": {"same_as": "buffer0"}, "buffer0": {"same_as": "buffer2"}"#,
            ErrorKind::Malformed,
        ),
        (r#""buffer2": {"same_as": "buffer0", "unbound": true}"#, ErrorKind::Malformed),
        (r#""buffer2": {"same_as": "texture0"}"#, ErrorKind::Unsupported),
    ] {
        let options = format!(r#"{{"resources": {{{resources}}}}}"#);
        assert_eq!(testing("%r = icmp eq i32 0, 0", &options).lift().unwrap_err().kind(), kind);
    }
    assert!(Options::from_json(r#"{"resources": {"buffer2": {"same_as": "bufer0"}}}"#).is_err());
}

#[test]
fn an_address_is_asked_for_only_where_it_shows() {
    let moved = "%p = getelementptr i8, device %in, i32 6\n%bits = ptrtoint device %p to i64\n";
    for harmless in [
        "%half = lshr i64 %bits, 1\n%odd = and i64 %half, 1\n%r = icmp ne i64 %odd, 0",
        "%start = ptrtoint device %in to i64\n%d = sub i64 %bits, %start\n%r = icmp eq i64 %d, 6",
        "%r = icmp ugt device %p, %in",
    ] {
        assert_eq!(settled(testing(&format!("{moved}{harmless}"), "{}")), 1);
    }
    let shown = format!(
        "{moved}%high = lshr i64 %bits, 32\n%word = trunc i64 %high to i32
         %down = and i64 %bits, -4\n%back = inttoptr i64 %down to device \n%v = load i32, device %back
         %sum = add i32 %v, %word\nstore i32 %sum, device %out"
    );
    let words = Kernel::new(&shown).lift().unwrap().interface.runtime_data;
    assert!(words.contains(&RuntimeValue::AddressHigh("buffer0".into())));
    assert_eq!(placed(Kernel::new(shown), [0x500_0000_0100, 0]), 0x500 + 11);
}

#[test]
fn a_global_takes_its_argument_before_the_initializers_that_read_it() {
    let globals = r#"@bound = addrspace(2) externally_initialized constant { device } undef
        @second = addrspace(2) global device undef
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @prepare, ptr null }]
        define void @prepare() {
          %first = load device , ptr addrspace(2) @bound
          %next = getelementptr i32, device %first, i32 1
          store device %next, ptr addrspace(2) @second
          ret void
        }
        !air.global_bindings = !{!100}
        !100 = !{!"air.global_binding", ptr addrspace(2) @bound, !{i32 -1, !"air.buffer", !"air.location_index", i32 5, i32 1}}"#;
    let body = "%p = load device , ptr addrspace(2) @second\n%v = load i32, device %p\nstore i32 %v, device %out";
    let mut kernel = Kernel::new(body).with(globals);
    kernel.bindings.bind_words("buffer5", &[3, 4]);
    assert_eq!(kernel.run(1, &[], 1), [4]);
    let undescribed = Kernel::new(body).with(&globals.replace("air.global_bindings", "air.other"));
    assert!(undescribed.lift().unwrap_err().message().contains("`bound` is set from outside"));
}

#[test]
fn a_threadgroup_buffer_has_all_that_metal_leaves_it() {
    let body = "%own = getelementptr i32, ptr addrspace(3) @fixed, i32 %t\nstore i32 1, ptr addrspace(3) %own
        %last = getelementptr i32, ptr addrspace(3) %open, i32 7935\nstore i32 9, ptr addrspace(3) %last
        call void @air.wg.barrier(i32 2, i32 1)
        %v = load i32, ptr addrspace(3) %last\nstore i32 %v, device %out";
    let mut kernel =
        Kernel::new(body).with("@fixed = addrspace(3) global [256 x i32] undef").argument(
            "ptr addrspace(3) %open",
            r#"!"air.buffer", !"air.location_index", i32 0, i32 1"#,
        );
    assert_eq!(kernel.run(1, &[], 1), [9]);
    let resources = kernel.lift().unwrap().interface.resources;
    let open = resources.iter().find(|resource| resource.name == "threadgroup0").unwrap();
    assert_eq!(open.kind, ResourceKind::Memory { space: Space::Workgroup, size: 31 << 10 });
}
