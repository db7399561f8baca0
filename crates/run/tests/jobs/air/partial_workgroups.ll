; Each thread scales the size of its simdgroup by a function constant, and stores that as one byte.
; It also adds to one of two floats, through a pointer that a select chooses.
target triple = "air64-apple-macosx14.0.0"

@scale = internal addrspace(2) externally_initialized constant i8 undef, align 1

define void @count(ptr addrspace(1) %bytes, ptr addrspace(1) %even, ptr addrspace(1) %odd, i32 %thread) {
  %threads = call i8 @air.simd_sum.u.i8(i8 1)
  %scale = load i8, ptr addrspace(2) @scale, align 1
  %scaled = mul i8 %threads, %scale
  %own = getelementptr inbounds i8, ptr addrspace(1) %bytes, i32 %thread
  store i8 %scaled, ptr addrspace(1) %own, align 1
  %is_odd = trunc i32 %thread to i1
  %total = select i1 %is_odd, ptr addrspace(1) %odd, ptr addrspace(1) %even
  %before = call float @air.atomic.global.add.f32(ptr addrspace(1) %total, float 0.5, i32 0, i32 2, i1 true)
  ret void
}

declare i8 @air.simd_sum.u.i8(i8)
declare float @air.atomic.global.add.f32(ptr addrspace(1), float, i32, i32, i1)

!air.kernel = !{!0}
!air.function_constants = !{!5}

!0 = !{ptr @count, !{}, !{!1, !2, !3, !4}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"bytes"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.arg_name", !"even"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.arg_name", !"odd"}
!4 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread"}
!5 = !{ptr addrspace(2) @scale, !"uchar", !"scale", i32 4, i1 true}
