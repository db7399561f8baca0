; Two Metal kernels that paint a picture of 256 by 256 pixels, one word to a pixel.
target triple = "air64-apple-macosx14.0.0"

; The waves of two sources, where they meet.
define void @ripples(ptr addrspace(1) %picture, <2 x i32> %thread) {
  %place = uitofp <2 x i32> %thread to <2 x float>
  %left = call float @wave(<2 x float> %place, <2 x float> <float 88.0, float 128.0>)
  %right = call float @wave(<2 x float> %place, <2 x float> <float 168.0, float 128.0>)
  %sum = fadd float %left, %right
  %scaled = fmul float %sum, 60.0
  %height = fadd float %scaled, 128.0
  %green = fptoui float %height to i32
  %shifted = shl i32 %green, 8
  %color = or i32 %shifted, -3669984
  call void @paint(ptr addrspace(1) %picture, <2 x i32> %thread, i32 %color)
  ret void
}

define void @checkers(ptr addrspace(1) %picture, <2 x i32> %thread) {
  %x = extractelement <2 x i32> %thread, i32 0
  %y = extractelement <2 x i32> %thread, i32 1
  %mixed = xor i32 %x, %y
  %gray = mul i32 %mixed, 65793
  %color = or i32 %gray, -16777216
  call void @paint(ptr addrspace(1) %picture, <2 x i32> %thread, i32 %color)
  ret void
}

define internal float @wave(<2 x float> %place, <2 x float> %source) {
  %way = fsub <2 x float> %place, %source
  %square = call float @air.dot.v2f32(<2 x float> %way, <2 x float> %way)
  %distance = call float @air.fast_sqrt.f32(float %square)
  %phase = fmul float %distance, 0.375
  %height = call float @air.fast_cos.f32(float %phase)
  ret float %height
}

define internal void @paint(ptr addrspace(1) %picture, <2 x i32> %thread, i32 %color) {
  %x = extractelement <2 x i32> %thread, i32 0
  %y = extractelement <2 x i32> %thread, i32 1
  %row = shl i32 %y, 8
  %index = or i32 %row, %x
  %pixel = getelementptr inbounds i32, ptr addrspace(1) %picture, i32 %index
  store i32 %color, ptr addrspace(1) %pixel, align 4
  ret void
}

declare float @air.dot.v2f32(<2 x float>, <2 x float>)
declare float @air.fast_sqrt.f32(float)
declare float @air.fast_cos.f32(float)

!air.kernel = !{!0, !1}
!0 = !{ptr @ripples, !2, !3}
!1 = !{ptr @checkers, !2, !3}
!2 = !{}
!3 = !{!4, !5}
!4 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"picture"}
!5 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"thread"}
