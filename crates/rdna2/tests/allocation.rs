//! Resolving must not allocate. This test replaces the allocator, so it is a program of its own.
#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use shadelift_ir::{Builder, Options};
use shadelift_rdna2::{Analysis, Program, Resolution};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn resolving_again_does_not_allocate() {
    // s_load_dwordx4 s[4:7], s[0:1], 0; buffer_store_dword v0, v0, s[4:7], 0 idxen
    let code = [0xf408_0100_u32, 0xfa00_0000, 0xe070_2000, 0x8001_0000].map(u32::to_le_bytes);
    let analysis = Analysis::new(
        &Program::raw(code.as_flattened()),
        &Options::default(),
        None,
        &mut Builder::default(),
    )
    .unwrap();
    let memory = |address: u64, words: &mut [u32]| {
        words.fill(address as u32);
        address != 0
    };
    let mut resolution = Resolution::default();
    let mut allocations = |pointers: [u32; 2]| {
        let before = ALLOCATIONS.get();
        pointers.into_iter().for_each(|pointer| {
            analysis.resolve(&[pointer; 16], 0, &memory, &mut resolution).unwrap()
        });
        ALLOCATIONS.get() - before
    };
    assert_ne!(allocations([0x1000, 0]), 0);
    assert_eq!(allocations([0x2000, 0]), 0);
}
