//! Simdgroup and quad functions against the definitions in the Metal Shading Language.

use crate::kernel::Kernel;

const THREADS: u32 = 64;

/// Thread `t` holds `%v`, which is `t * 3 + 1`. If `skips`, every fifth thread is inactive.
fn check(call: &str, skips: bool, expected: impl Fn(u32) -> u32) {
    let body = format!(
        "%m = mul i32 %t, 3\n%v = add i32 %m, 1\n%odd = trunc i32 %t to i1\n%fifth = urem i32 %t, 5\n%idle = icmp eq i32 %fifth, {}
         br i1 %idle, label %done, label %work\nwork:\n%r = call i32 @air.{call}
         %own = getelementptr i32, device %out, i32 %t\nstore i32 %r, device %own\nbr label %done\ndone:",
        if skips { 0 } else { 5 }
    );
    let expected: Vec<u32> = (0..THREADS)
        .map(|thread| if skips && thread % 5 == 0 { 0 } else { expected(thread) })
        .collect();
    assert_eq!(Kernel::new(body).run(THREADS, &[], THREADS as usize), expected, "{call}");
}

fn held(thread: u32) -> u32 {
    thread * 3 + 1
}

/// The active threads in the group of `size` that `thread` is in.
fn group(thread: u32, size: u32) -> impl Iterator<Item = u32> {
    (thread - thread % size..).take(size as usize).filter(|other| other % 5 != 0)
}

#[test]
fn shuffles_stay_inside_their_group() {
    for (prefix, size) in [("simd", 32), ("quad", 4)] {
        let call = |name: &str| format!("{prefix}_{name}.u.i32(i32 %v, i16 3)");
        let at = |thread: u32, place: u32| held(thread - thread % size + place % size);
        check(&call("broadcast"), false, |thread| at(thread, 3));
        check(&call("shuffle_xor"), false, |thread| held(thread ^ 3));
        check(&call("shuffle_down"), false, |thread| {
            held(if thread % size + 3 < size { thread + 3 } else { thread })
        });
        check(&call("shuffle_up"), false, |thread| {
            held(if thread % size >= 3 { thread - 3 } else { thread })
        });
        check(&call("shuffle_rotate_up"), false, |thread| at(thread, thread + size - 3));
    }
    let fill = "simd_shuffle_and_fill_up.u.i32(i32 %v, i32 %t, i16 3, i16 8)";
    check(fill, false, |thread| if thread % 8 >= 3 { held(thread - 3) } else { thread + 5 });
}

#[test]
fn reductions_leave_inactive_threads_out() {
    for (prefix, size) in [("simd", 32), ("quad", 4)] {
        let call = |name: &str| format!("{prefix}_{name}.u.i32(i32 %v)");
        check(&call("sum"), true, |thread| group(thread, size).map(held).sum());
        check(&call("min"), true, |thread| group(thread, size).map(held).min().unwrap());
        check(&call("broadcast_first"), true, |thread| {
            group(thread, size).map(held).next().unwrap()
        });
        check(&call("prefix_exclusive_sum"), true, |thread| {
            group(thread, size).filter(|&other| other < thread).map(held).sum()
        });
        let ballot = |thread| group(thread, size).map(|other| (other & 1) << (other % size)).sum();
        check(&format!("{prefix}_ballot(i1 %odd)"), true, ballot);
    }
}

#[test]
fn matrices_load_multiply_and_store() {
    let load = |name: &str, column: u32, transposes: bool| {
        format!(
            "%{name} = call <64 x float> @air.simdgroup_matrix_8x8_load(device %in, i64 16, <2 x i64> <i64 {column}, i64 0>, i1 {transposes})\n"
        )
    };
    let body = load("a", 0, false)
        + &load("b", 8, true)
        + "%c = call <64 x float> @air.simdgroup_matrix_8x8_init_diag(float 0.5)
           %d = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate(<64 x float> %a, <64 x float> %b, <64 x float> %c)
           call void @air.simdgroup_matrix_8x8_store(<64 x float> %d, device %out, i64 8, <2 x i64> zeroinitializer, i1 false)";
    let at = |row: u32, column: u32| ((row * 16 + column) * 7 % 23) as f32;
    let input: Vec<u32> = (0..128).map(|index| at(index / 16, index % 16).to_bits()).collect();
    let product = |row, column| {
        (0..8).map(|step| at(row, step) * at(column, 8 + step)).sum::<f32>()
            + if row == column { 0.5 } else { 0.0 }
    };
    let expected: Vec<u32> = (0..64).map(|index| product(index / 8, index % 8).to_bits()).collect();
    assert_eq!(Kernel::new(body).run(32, &input, 64), expected);
}

#[test]
fn an_asynchronous_copy_pads_its_tile_with_zeros() {
    let body = "%event = call ptr @air.simdgroup_async_copy_2d(i64 4, i64 4, ptr addrspace(3) @tile, i64 3, i64 1, <2 x i64> <i64 3, i64 2>, device %in, i64 4, i64 1, <2 x i64> <i64 2, i64 2>, <2 x i64> zeroinitializer, i32 0)
        call void @air.wait_simdgroup_events(i32 1, ptr null)
        call void @llvm.memcpy(device %out, ptr addrspace(3) @tile, i64 24, i1 false)";
    let mut kernel = Kernel::new(body).with("@tile = addrspace(3) global [6 x i32] undef");
    assert_eq!(kernel.run(4, &[1, 2, 3, 4, 5, 6, 7, 8], 6), [1, 2, 0, 5, 6, 0]);
}

#[test]
fn under_strict_floats_are_summed_lane_by_lane() {
    let mut kernel = Kernel::new(
        "%p = getelementptr float, device %in, i32 %t\n%x = load float, device %p
         %r = call float @air.simd_prefix_inclusive_sum.f32(float %x)
         %own = getelementptr float, device %out, i32 %t\nstore float %r, device %own",
    );
    kernel.options.strict = true;
    assert!(!kernel.lift().unwrap().census().has(shadelift_ir::Op::InclusiveScan));
    let sums = kernel.run(4, &[1e8, 1.0, -1e8, 1.0].map(f32::to_bits), 4);
    assert_eq!(sums, [1e8, 1e8, 0.0, 1.0].map(f32::to_bits));
}

#[test]
fn a_matrix_as_integers_has_the_threads_own_elements() {
    let body = "%matrix = insertelement <64 x float> zeroinitializer, float 2.0, i32 1
        %words = bitcast <64 x float> %matrix to <64 x i32>
        %r = extractelement <64 x i32> %words, i32 1\nstore i32 %r, device %out";
    assert_eq!(Kernel::new(body).run(1, &[], 1), [2f32.to_bits()]);
}
