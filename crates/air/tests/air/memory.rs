//! Pointers are a root and a byte offset, whatever types the code sees through them.

use shadelift_ir::ErrorKind;
use shadelift_ir::interface::ResourceKind;

use crate::kernel::{Kernel, counting_bytes};

const OWN_WORD: &str = "%own = getelementptr i32, device %out, i32 %t";

#[test]
fn a_wide_load_through_a_byte_pointer_steps_by_its_own_size() {
    let load = |ty: &str| {
        let body = format!(
            "%p = getelementptr {ty}, device %in, i32 1\n%v = load {ty}, device %p\nstore {ty} %v, device %out"
        );
        Kernel::new(body).run(1, &counting_bytes(8), 3)
    };
    assert_eq!(load("<2 x i32>"), [0x0b0a_0908, 0x0f0e_0d0c, 0]);
    assert_eq!(load("<3 x i32>"), [0x1312_1110, 0x1716_1514, 0x1b1a_1918]);
    assert_eq!(load("<{ i8, i32 }>"), [0x0807_0605, 0x09, 0]);
}

#[test]
fn a_local_scalar_is_also_an_array() {
    for index in ["%t", "0"] {
        let body = format!(
            "%v = alloca i64\nstore i64 1229782938533634594, ptr %v\n%p = getelementptr [2 x float], ptr %v, i32 0, i32 {index}
             store float 1.0, ptr %p\n%byte = getelementptr i8, ptr %v, i32 5\nstore i8 7, ptr %byte
             %whole = load i64, ptr %v\nstore i64 %whole, device %out"
        );
        let mut kernel = Kernel::new(body);
        assert_eq!(kernel.run(1, &[], 2), [0x3f80_0000, 0x1111_0711]);
        let has_memory =
            kernel.lift().unwrap().interface.resources.iter().any(|resource| !resource.is_bound());
        assert_eq!(has_memory, index == "%t");
    }
}

#[test]
fn narrow_stores_leave_their_neighbours_alone() {
    let body = "%at = mul i32 %t, 3\n%p = getelementptr i8, device %out, i32 %at\nstore i16 0, device %p, align 1";
    assert_eq!(Kernel::new(body).run_on(2, &[], &[u32::MAX; 2]), [0x00ff_0000, 0xffff_ff00]);
}

#[test]
fn pointers_swap_roots_around_a_loop() {
    let body = "br label %loop
        loop:
        %from = phi device [%in, %entry], [%to, %loop]
        %to = phi device [%out, %entry], [%from, %loop]
        %round = phi i32 [0, %entry], [%next, %loop]
        %v = load i32, device %from\n%w = mul i32 %v, 3\nstore i32 %w, device %to
        %next = add i32 %round, 1\n%more = icmp ult i32 %next, 5\nbr i1 %more, label %loop, label %done
        done:";
    assert_eq!(Kernel::new(body).run(1, &[2], 1), [2 * 243]);
}

#[test]
fn pointers_survive_memory_copies_and_integers() {
    let body = format!(
        "%table = alloca [2 x device ]\n%copy = alloca [2 x device ]\n%last = alloca device \n
         %later = getelementptr i32, device %in, i32 1\nstore device %later, ptr %table
         %second = getelementptr i64, ptr %table, i32 1\n%tail = getelementptr i32, device %out, i32 2\nstore device %tail, ptr %second
         call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %table, i64 16, i1 false)
         %slot = getelementptr i64, ptr %copy, i32 %t\n%bits = load i64, ptr %slot\nstore i64 %bits, ptr %last
         %p = load device , ptr %last\n%v = load i32, device %p\n{OWN_WORD}\nstore i32 %v, device %own"
    );
    assert_eq!(Kernel::new(body).run_on(2, &[10, 11], &[0, 0, 12]), [11, 12, 12]);
    let body = "%bits = ptrtoint device %in to i64\n%moved = add i64 %bits, 4\n%p = inttoptr i64 %moved to device \n%v = load i32, device %p\nstore i32 %v, device %out";
    assert_eq!(Kernel::new(body).run(1, &[10, 11], 1), [11]);
}

#[test]
fn a_null_pointer_compares_equal_only_to_itself() {
    let body = format!(
        "%odd = trunc i32 %t to i1\n%p = select i1 %odd, device null, device %in\n%none = icmp eq device %p, null
         %v = zext i1 %none to i32\n{OWN_WORD}\nstore i32 %v, device %own"
    );
    assert_eq!(Kernel::new(body).run(2, &[0], 2), [0, 1]);
}

#[test]
fn cleared_memory_holds_null_pointers() {
    let body = format!(
        "%table = alloca [2 x i64]\ncall void @llvm.memset(ptr %table, i8 0, i64 16, i1 false)\nstore device %in, ptr %table
         %slot = getelementptr i64, ptr %table, i32 %t\n%p = load device , ptr %slot\n%none = icmp eq device %p, null
         %v = zext i1 %none to i32\n{OWN_WORD}\nstore i32 %v, device %own"
    );
    assert_eq!(Kernel::new(body).run(2, &[0], 2), [0, 1]);
}

#[test]
fn copies_of_every_length_and_alignment_match_a_byte_copy() {
    let bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>();
    for (to, from, length) in [(0, 0, 16), (4, 8, 150), (2, 6, 77), (1, 3, 9), (3, 1, 0)] {
        for stated in [length.to_string(), "%length".into()] {
            let run = |call: &str| {
                let body = format!(
                    "%length = add i32 %t, {length}\n%to = getelementptr i8, device %out, i32 {to}
                     %from = getelementptr i8, device %out, i32 {from}\n%far = getelementptr i8, device %in, i32 {from}
                     call void @llvm.{call}, i32 {stated}, i1 false)"
                );
                bytes(Kernel::new(body).run_on(1, &counting_bytes(48), &counting_bytes(48)))
            };
            let mut expected = bytes(counting_bytes(48));
            expected.copy_within(from..from + length, to);
            assert_eq!(run("memcpy(device %to, device %far"), expected);
            assert_eq!(run("memmove(device %to, device %from"), expected);
            expected[to..to + length].fill(0xee);
            assert_eq!(run("memset(device %to, i8 -18"), expected);
        }
    }
}

#[test]
fn tables_are_read_at_any_width() {
    let table = "@table = addrspace(2) constant { i8, [3 x i16], <2 x half> } { i8 1, [3 x i16] [i16 2, i16 3, i16 4], <2 x half> <half 1.0, half 0xHC000> }";
    let body = format!(
        "%p = getelementptr i32, ptr addrspace(2) @table, i32 %t\n%v = load i32, ptr addrspace(2) %p\n{OWN_WORD}\nstore i32 %v, device %own"
    );
    assert_eq!(
        Kernel::new(body).with(table).run(3, &[], 3),
        [0x0002_0001, 0x0004_0003, 0xc000_3c00]
    );
}

#[test]
fn atomics_work_through_a_choice_of_buffers() {
    let body = "%odd = trunc i32 %t to i1\n%p = select i1 %odd, device %out, device %in
        %old = call float @air.atomic.global.sub.f32(device %p, float 1.5, i32 0, i32 2, i1 true)";
    assert_eq!(Kernel::new(body).run(8, &[0], 1), [(-6.0f32).to_bits()]);
    let body = "%expected = alloca i32\nstore i32 5, ptr %expected
        %old = call i32 @air.atomic.global.cmpxchg.weak.i32(device %in, ptr %expected, i32 9, i32 0, i32 0, i32 2, i1 true)
        %found = load i32, ptr %expected\nstore i32 %found, device %out";
    assert_eq!(Kernel::new(body).run(1, &[7], 1), [7]);
}

#[test]
fn only_written_buffers_are_writable() {
    let shader =
        Kernel::new("%v = load i32, device %in\nstore i32 %v, device %out").lift().unwrap();
    let writable: Vec<bool> =
        shader.interface.resources.iter().map(|resource| resource.writable).collect();
    assert_eq!(writable, [false, true]);
}

const ARGUMENT_BUFFER: &str = r#"
!100 = !{i32 0, i32 4, i32 0, !"uint", !"scale", !"air.indirect_argument", !101, i32 8, i32 8, i32 0, !"uint", !"data", !"air.indirect_argument", !102}
!101 = !{i32 0, !"air.indirect_constant", !"air.location_index", i32 0, i32 1}
!102 = !{i32 1, !"air.buffer", !"air.location_index", i32 7, i32 1, !"air.read", !"air.address_space", i32 1}"#;

fn with_argument_buffer(body: &str, size: &str) -> Kernel {
    let description = format!(
        r#"!"air.indirect_buffer", {size} !"air.location_index", i32 2, i32 1, !"air.read", !"air.struct_type_info", !100, !"air.arg_type_size", i32 16"#
    );
    let body = format!(
        "{body}\n%data = load device , ptr %field\n%p = getelementptr i32, device %data, i32 1\n%v = load i32, device %p\nstore i32 %v, device %out"
    );
    Kernel::new(body).with(ARGUMENT_BUFFER).argument("ptr addrspace(2) %arguments", &description)
}

#[test]
fn a_fixed_pointer_of_an_argument_buffer_is_a_binding() {
    let direct = "%field = getelementptr i8, ptr addrspace(2) %arguments, i32 8";
    let copied = "%copy = alloca { i32, device }\ncall void @llvm.memcpy(ptr %copy, ptr addrspace(2) %arguments, i64 16, i1 false)\n%field = getelementptr i8, ptr %copy, i32 8";
    for body in [direct, copied] {
        let mut kernel = with_argument_buffer(body, r#"!"air.buffer_size", i32 16,"#);
        kernel.bindings.bind_words("buffer2.buffer7", &[1, 42]);
        assert_eq!(kernel.run(1, &[], 1), [42]);
    }
}

#[test]
fn a_pointer_chosen_at_run_time_is_a_device_address() {
    let mut kernel = with_argument_buffer(
        "%field = getelementptr { i32, device }, ptr addrspace(2) %arguments, i32 %t, i32 1",
        "",
    );
    let data = kernel.bindings.bind_words("data", &[43]);
    kernel.bindings.map(0x3_0000_0000, data);
    kernel.bindings.bind_words("buffer2", &[0, 0, 0xffff_fffc, 2]);
    assert_eq!(kernel.run(1, &[], 1), [43]);
    let resources = kernel.lift().unwrap().interface.resources;
    assert!(
        resources.iter().any(|resource| matches!(resource.kind, ResourceKind::AddressSpace { .. }))
    );
}

#[test]
fn a_binding_has_no_address_to_store() {
    let error = Kernel::new("store device %in, device %out").lift().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_eq!(error.instruction(), Some("store ptr addrspace(1) %0, ptr addrspace(1) %1"));
}

#[test]
fn only_a_small_local_array_is_cleared() {
    for (words, is_cleared) in [(256, true), (257, false)] {
        let mut kernel = Kernel::new(format!(
            "%v = alloca [{words} x i32]\n%p = getelementptr i32, ptr %v, i32 %t\nstore i32 7, ptr %p
             %pair = load <2 x i32>, ptr %v, align 4\nstore <2 x i32> %pair, device %out"
        ));
        let pair = kernel.run(1, &[], 2);
        assert_eq!((pair[0], pair[1] == 0), (7, is_cleared));
    }
}
