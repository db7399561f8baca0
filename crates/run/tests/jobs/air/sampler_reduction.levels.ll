; A constexpr sampler that repeats gives the greatest texel of its footprint in two levels. Thread t is at level t / 2.
target triple = "air64-apple-macosx15.0.0"

@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 611362549904460434, i64 0], align 8

define void @main0(ptr addrspace(1) %out, ptr addrspace(1) %picture, i32 %t) {
entry:
  %number = uitofp i32 %t to float
  %level = fmul float %number, 0.5
  %s = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %picture, ptr addrspace(2) @__air_sampler_state, <2 x float> <float 0.0, float 0.125>, i1 true, <2 x i32> zeroinitializer, i1 true, float %level, float 0.0, i32 0)
  %c = extractvalue { <4 x float>, i8 } %s, 0
  %v = extractelement <4 x float> %c, i32 0
  %p1 = getelementptr float, ptr addrspace(1) %out, i32 %t
  store float %v, ptr addrspace(1) %p1
  ret void
}
declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)

!air.kernel = !{!0}
!0 = !{ptr @main0, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!4 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"picture"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"t"}
!air.sampler_states = !{!20}
!20 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}
