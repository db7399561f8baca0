; Samples a row of points through a constexpr sampler that filters linearly and has a white border.
target triple = "air64-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant i64 -9044355051177899228, align 8

define void @sample(ptr addrspace(1) %image, ptr addrspace(1) %out, i32 %thread) {
  %step = uitofp i32 %thread to float
  %u = call float @llvm.fmuladd.f32(float %step, float 2.5e-1, float -2.5e-1)
  %at = insertelement <2 x float> <float poison, float 5.0e-1>, float %u, i32 0
  %texel = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %image, ptr addrspace(2) @__air_sampler_state, <2 x float> %at, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %red = extractelement <4 x float> %texel, i32 0
  %own = getelementptr inbounds float, ptr addrspace(1) %out, i32 %thread
  store float %red, ptr addrspace(1) %own, align 4
  ret void
}

declare float @llvm.fmuladd.f32(float, float, float)
declare <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, i32)

!air.kernel = !{!0}

!0 = !{ptr @sample, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"image"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread"}
