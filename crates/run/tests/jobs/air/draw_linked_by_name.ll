; The fragment function lists the vertex function's outputs in another order. It samples through a
; constexpr sampler that filters linearly, takes coordinates in pixels and clamps to the edge.
target triple = "air64-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 34901797601053257, i64 0], align 8

define <{ <4 x float>, half, i16 }> @place(<4 x float> %corner, i32 %instance) {
  %x = extractelement <4 x float> %corner, i32 0
  %across = fptrunc float %x to half
  %number = trunc i32 %instance to i16
  %tag = sub i16 0, %number
  %1 = insertvalue <{ <4 x float>, half, i16 }> undef, <4 x float> %corner, 0
  %2 = insertvalue <{ <4 x float>, half, i16 }> %1, half %across, 1
  %3 = insertvalue <{ <4 x float>, half, i16 }> %2, i16 %tag, 2
  ret <{ <4 x float>, half, i16 }> %3
}

define <4 x half> @shade(i16 %tag, half %across, <4 x float> %position, ptr addrspace(1) %image) {
  %y = extractelement <4 x float> %position, i32 1
  %at = insertelement <2 x float> <float 1.0, float poison>, float %y, i32 1
  %sample = call { <4 x half>, i8 } @air.sample_texture_2d.v4f16(ptr addrspace(1) %image, ptr addrspace(2) @__air_sampler_state, <2 x float> %at, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x half>, i8 } %sample, 0
  %number = call half @air.convert.f.f16.s.i16(i16 %tag)
  %1 = insertelement <4 x half> %texel, half %across, i32 1
  %2 = insertelement <4 x half> %1, half %number, i32 2
  ret <4 x half> %2
}

declare { <4 x half>, i8 } @air.sample_texture_2d.v4f16(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare half @air.convert.f.f16.s.i16(i16)

!air.vertex = !{!0}
!air.fragment = !{!10}

!0 = !{ptr @place, !{!1, !2, !3}, !{!4, !5}}
!1 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!2 = !{!"air.vertex_output", !"user(across)", !"air.arg_type_name", !"half", !"air.arg_name", !"across"}
!3 = !{!"air.vertex_output", !"user(tag)", !"air.arg_type_name", !"short", !"air.arg_name", !"tag"}
!4 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 2, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!5 = !{i32 1, !"air.instance_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"instance"}

!10 = !{ptr @shade, !{!11}, !{!12, !13, !14, !15}}
!11 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"half4"}
!12 = !{i32 0, !"air.fragment_input", !"user(tag)", !"air.flat", !"air.arg_type_name", !"short", !"air.arg_name", !"tag"}
!13 = !{i32 1, !"air.fragment_input", !"user(across)", !"air.center", !"air.perspective", !"air.arg_type_name", !"half", !"air.arg_name", !"across"}
!14 = !{i32 2, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!15 = !{i32 3, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<half, sample>", !"air.arg_name", !"image"}
