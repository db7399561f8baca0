//! Branches, calls, function constants and dispatch shapes.

use shadelift_ir::ErrorKind;
use shadelift_ir::interface::{OverrideSource, RuntimeValue};
use shadelift_ir::options::ConstantValue;

use crate::kernel::{Kernel, random};

const STORE: &str = "%own = getelementptr i32, device %out, i32 %t\nstore i32 %r, device %own";

/// Each block mixes its number into a hash, and the hash picks the next block, until the fuel ends.
#[test]
fn random_graphs_run_as_a_direct_walk_does() {
    const BLOCKS: usize = 7;
    for seed in 0..40 {
        let mut next = random(seed);
        let graph: Vec<[usize; 3]> =
            (0..BLOCKS).map(|_| [(); 3].map(|()| next() as usize % BLOCKS)).collect();
        let mut body = "br label %b0\n".to_owned();
        for (block, targets) in graph.iter().enumerate() {
            let sources = || (0..BLOCKS).filter(|&source| graph[source].contains(&block));
            for (name, first) in [("hash", "%t"), ("fuel", "20")] {
                let mut inputs: Vec<String> =
                    sources().map(|source| format!("[%new_{name}{source}, %s{source}]")).collect();
                inputs.extend((block == 0).then(|| format!("[{first}, %entry]")));
                let label = if name == "hash" { format!("b{block}:\n") } else { String::new() };
                body += &format!("{label}%{name}{block} = phi i32 {}\n", inputs.join(", "));
            }
            body += &format!(
                "%m{block} = mul i32 %hash{block}, 31\n%new_hash{block} = add i32 %m{block}, {block}\n%new_fuel{block} = sub i32 %fuel{block}, 1
                 %empty{block} = icmp eq i32 %fuel{block}, 0\nbr i1 %empty{block}, label %end, label %s{block}
                 s{block}:\n%k{block} = urem i32 %new_hash{block}, 5
                 switch i32 %k{block}, label %b{} [i32 1, label %b{} i32 3, label %b{}]\n",
                targets[0], targets[1], targets[2]
            );
        }
        let exits: Vec<String> =
            (0..BLOCKS).map(|block| format!("[%new_hash{block}, %b{block}]")).collect();
        body += &format!("end:\n%r = phi i32 {}\n{STORE}", exits.join(", "));
        let walk = |thread: u32| {
            let step = |(block, hash): (usize, u32), _| {
                let hash = hash.wrapping_mul(31).wrapping_add(block as u32);
                (graph[block][[0, 1, 0, 2, 0][hash as usize % 5]], hash)
            };
            (0..=20).fold((0, thread), step).1
        };
        assert_eq!(
            Kernel::new(body).run(16, &[], 16),
            (0..16).map(walk).collect::<Vec<_>>(),
            "seed {seed}"
        );
    }
}

#[test]
fn helpers_return_structs_from_inside_loops() {
    let helper = "define { i32, device } @find(device %start, i32 %wanted) {
        br label %loop
        loop:\n%p = phi device [%start, %0], [%next, %step]\n%v = load i32, device %p
        %found = icmp uge i32 %v, %wanted\nbr i1 %found, label %yes, label %step
        step:\n%next = getelementptr i32, device %p, i32 1\nbr label %loop
        yes:\n%after = getelementptr i32, device %p, i32 1
        %half = insertvalue { i32, device } undef, i32 %v, 0\n%pair = insertvalue { i32, device } %half, device %after, 1
        ret { i32, device } %pair\n}";
    let body = format!(
        "%first = call {{ i32, device }} @find(device %in, i32 %t)\n%rest = extractvalue {{ i32, device }} %first, 1
         %second = call {{ i32, device }} @find(device %rest, i32 2)\n%r = extractvalue {{ i32, device }} %second, 0\n{STORE}"
    );
    assert_eq!(Kernel::new(body).with(helper).run(4, &[0, 2, 1, 5, 7], 4), [2, 5, 5, 7]);
}

#[test]
fn an_argument_passed_by_value_is_a_copy() {
    let helper = "define void @spoil(ptr %p) {\nstore i32 0, ptr %p\nret void\n}";
    let body = format!(
        "%v = alloca i32\nstore i32 9, ptr %v\ncall void @spoil(ptr byval(i32) %v)\n%r = load i32, ptr %v\n{STORE}"
    );
    assert_eq!(Kernel::new(body).with(helper).run(1, &[], 1), [9]);
}

/// The initializer doubles constant 5, or gives 100 if that is undefined.
fn with_constant() -> Kernel {
    let globals = r#"
        @given = addrspace(2) externally_initialized constant i16 undef
        @derived = addrspace(2) global i32 undef
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @prepare, ptr null }]
        define void @prepare() {
          %short = load i16, ptr addrspace(2) @given
          %wide = sext i16 %short to i32
          %twice = shl i32 %wide, 1
          %known = call i1 @air.is_function_constant_defined(ptr addrspace(2) @given)
          %value = select i1 %known, i32 %twice, i32 100
          store i32 %value, ptr addrspace(2) @derived
          ret void
        }
        !air.function_constants = !{!100}
        !100 = !{ptr addrspace(2) @given, !"short", !"count", i32 5, i1 false}"#;
    Kernel::new(format!("%r = load i32, ptr addrspace(2) @derived\n{STORE}")).with(globals)
}

#[test]
fn a_constant_that_metal_requires_must_be_set() {
    let required = |body: &str, flag: bool| {
        let globals = format!(
            r#"@given = addrspace(2) externally_initialized constant i32 undef
            !air.function_constants = !{{!100}}
            !100 = !{{ptr addrspace(2) @given, !"uint", !"count", i32 5, i1 {flag}}}"#
        );
        let overrides = Kernel::new(body).with(&globals).lift().unwrap().interface.overrides;
        overrides.iter().map(|constant| constant.required).collect::<Vec<_>>()
    };
    let reads = format!("%r = load i32, ptr addrspace(2) @given\n{STORE}");
    assert_eq!(required(&reads, true), [true, false]);
    assert_eq!(required(&reads, false), [false, false]);
    assert_eq!(required("", true), [false, false]);
}

#[test]
fn function_constants_are_folded_or_become_overrides() {
    let mut kernel = with_constant();
    let sources: Vec<_> =
        kernel.lift().unwrap().interface.overrides.iter().map(|entry| entry.source).collect();
    assert_eq!(
        sources,
        [OverrideSource::Constant { index: 5, word: 0 }, OverrideSource::ConstantIsDefined(5)]
    );
    assert_eq!(kernel.run(1, &[], 1), [100]);
    kernel.settings.overrides = [(0, 4), (1, 1)].into();
    assert_eq!(kernel.run(1, &[], 1), [8]);

    let mut kernel = with_constant();
    kernel.options.constants.insert(5, ConstantValue::Signed(-3));
    assert_eq!(kernel.run(1, &[], 1), [-6i32 as u32]);
    assert!(kernel.lift().unwrap().interface.overrides.is_empty());
    kernel.options.constants.insert(5, ConstantValue::Unsigned(40_000));
    assert_eq!(kernel.lift().unwrap_err().kind(), ErrorKind::Malformed);
}

#[test]
fn a_grid_counted_in_threads_has_partial_workgroups() {
    let body = "%x = extractelement <2 x i16> %at, i32 0\n%y = extractelement <2 x i16> %at, i32 1
        %p = getelementptr [6 x [2 x i16]], device %out, i16 %y, i16 %x\n%width = extractelement <2 x i16> %size, i32 0
        %half = insertelement <2 x i16> undef, i16 %lane, i32 0\n%pair = insertelement <2 x i16> %half, i16 %width, i32 1
        store <2 x i16> %pair, device %p";
    let mut kernel = Kernel::new(body)
        .argument("<2 x i16> %at", r#"!"air.thread_position_in_grid""#)
        .argument("<2 x i16> %size", r#"!"air.threads_per_threadgroup""#)
        .argument("i16 %lane", r#"!"air.thread_index_in_simdgroup""#);
    (kernel.options.air.dispatch_threads, kernel.options.workgroup_size) = (true, Some([3, 2, 1]));
    kernel.settings.runtime_data = (0..).map(RuntimeValue::GridThreads).zip([5, 2, 1]).collect();
    let (whole, cut) = (3 << 16, 2 << 16);
    let expected = [
        whole,
        whole + 1,
        whole + 2,
        cut,
        cut + 1,
        0,
        whole + 3,
        whole + 4,
        whole + 5,
        cut + 2,
        cut + 3,
        0,
    ];
    assert_eq!(kernel.dispatch([2, 1, 1], &[], &[0; 12]), expected);
}
