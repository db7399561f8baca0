; One function of each graphics stage.
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x float>, <2 x half>, i16, [2 x float] }> @vertex(<4 x float> %corner, i32 %id) {
  %wide = shufflevector <4 x float> %corner, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %uv = fptrunc <2 x float> %wide to <2 x half>
  %tag = trunc i32 %id to i16
  %1 = insertvalue <{ <4 x float>, <2 x half>, i16, [2 x float] }> zeroinitializer, <4 x float> %corner, 0
  %2 = insertvalue <{ <4 x float>, <2 x half>, i16, [2 x float] }> %1, <2 x half> %uv, 1
  %3 = insertvalue <{ <4 x float>, <2 x half>, i16, [2 x float] }> %2, i16 %tag, 2
  ret <{ <4 x float>, <2 x half>, i16, [2 x float] }> %3
}

define <{ <4 x half>, float }> @fragment(i16 %tag, ptr addrspace(1) %uv, <4 x half> %behind, i1 %front) {
  br i1 %front, label %shade, label %drop
drop:
  call void @air.discard_fragment()
  br label %shade
shade:
  %inside = call <2 x float> @air.interpolate_centroid_no_perspective.v2f32(ptr addrspace(1) %uv)
  %u = extractelement <2 x float> %inside, i32 0
  %slope = call fast float @air.fwidth.f32(float %u)
  %number = sitofp i16 %tag to half
  %color = insertelement <4 x half> %behind, half %number, i32 3
  %1 = insertvalue <{ <4 x half>, float }> undef, <4 x half> %color, 0
  %2 = insertvalue <{ <4 x half>, float }> %1, float %slope, 1
  ret <{ <4 x half>, float }> %2
}

define void @object(ptr addrspace(6) %payload, ptr addrspace(3) %grid) {
  store float 5.0e-1, ptr addrspace(6) %payload, align 4
  call void @air.set_threadgroups_per_grid_mesh_properties(ptr addrspace(3) %grid, <3 x i32> <i32 2, i32 1, i32 1>)
  ret void
}

define void @mesh(ptr addrspace(7) %mesh, ptr addrspace(6) %payload, i32 %thread) {
  %size = load float, ptr addrspace(6) %payload, align 4
  %corner = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %size, i32 %thread
  %index = trunc i32 %thread to i8
  call void @air.set_position_mesh(ptr addrspace(7) %mesh, i32 %thread, <4 x float> %corner)
  call void @air.set_primitive_data_mesh.f32(ptr addrspace(7) %mesh, i32 0, i32 0, float %size)
  call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %thread, i8 %index)
  call void @air.set_primitive_count_mesh(ptr addrspace(7) %mesh, i32 1)
  ret void
}

define <4 x float> @patch(ptr %points, <3 x float> %weights, float %height, i16 %id) {
  %point = call { <4 x float>, half } @point.MTL_CONTROL_POINT_FN(i32 2, ptr %points)
  %corner = extractvalue { <4 x float>, half } %point, 0
  %raised = insertelement <4 x float> %corner, float %height, i32 1
  ret <4 x float> %raised
}

define void @ordered(ptr addrspace(1) %total, i32 %sample) {
  %place = call <2 x float> @air.get_sample_position.v2f32(i32 %sample, i32 0)
  %before = load <2 x float>, ptr addrspace(1) %total, align 8
  %after = fadd <2 x float> %before, %place
  store <2 x float> %after, ptr addrspace(1) %total, align 8
  ret void
}

declare { <4 x float>, half } @point.MTL_CONTROL_POINT_FN(i32, ptr)
declare <2 x float> @air.get_sample_position.v2f32(i32, i32)
declare void @air.discard_fragment()
declare <2 x float> @air.interpolate_centroid_no_perspective.v2f32(ptr addrspace(1))
declare float @air.fwidth.f32(float)
declare void @air.set_threadgroups_per_grid_mesh_properties(ptr addrspace(3), <3 x i32>)
declare void @air.set_position_mesh(ptr addrspace(7), i32, <4 x float>)
declare void @air.set_primitive_data_mesh.f32(ptr addrspace(7), i32, i32, float)
declare void @air.set_index_mesh(ptr addrspace(7), i32, i8)
declare void @air.set_primitive_count_mesh(ptr addrspace(7), i32)

!air.vertex = !{!0, !40}
!air.fragment = !{!10, !50}
!air.object = !{!20}
!air.mesh = !{!30}

!0 = !{ptr @vertex, !{!1, !2, !3, !4}, !{!5, !6}}
!1 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!2 = !{!"air.vertex_output", !"user(uv)", !"air.arg_type_name", !"half2", !"air.arg_name", !"uv"}
!3 = !{!"air.vertex_output", !"generated(3tags)", !"air.arg_type_name", !"short", !"air.arg_name", !"tag"}
!4 = !{!"air.clip_distance", !"air.clip_distance_array_size", i32 2, !"air.arg_type_name", !"float", !"air.arg_name", !"clip"}
!5 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 3, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!6 = !{i32 1, !"air.vertex_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}

!10 = !{ptr @fragment, !{!11, !12}, !{!13, !14, !15, !16}}
!11 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"half4"}
!12 = !{!"air.depth", !"air.depth_qualifier", !"air.greater", !"air.arg_type_name", !"float"}
!13 = !{i32 0, !"air.fragment_input", !"generated(3tags)", !"air.flat", !"air.arg_type_name", !"short", !"air.arg_name", !"tag"}
!14 = !{i32 1, !"air.fragment_input", !"user(uv)", !"air.interpolation_function", !"air.no_perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!15 = !{i32 2, !"air.render_target", i32 1, !"air.arg_type_name", !"half4", !"air.arg_name", !"behind"}
!16 = !{i32 3, !"air.front_facing", !"air.arg_type_name", !"bool", !"air.arg_name", !"front"}

!20 = !{ptr @object, !{}, !{!21, !22}}
!21 = !{i32 0, !"air.payload", !"air.arg_type_size", i32 16, !"air.arg_name", !"payload"}
!22 = !{i32 1, !"air.mesh_grid_properties", !"air.arg_name", !"grid"}

!30 = !{ptr @mesh, !{}, !{!31, !32, !33}}
!31 = !{i32 0, !"air.mesh", !{!"air.mesh_type_info", !{!1}, !{!34}, i32 3, i32 2, !"air.triangle"}, !"air.arg_name", !"mesh"}
!32 = !{i32 1, !"air.payload", !"air.arg_type_size", i32 16, !"air.arg_name", !"payload"}
!33 = !{i32 2, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread"}
!34 = !{!"air.mesh_primitive_data", i32 0, !"user(size)", !"air.arg_type_name", !"float", !"air.arg_name", !"size"}

!40 = !{ptr @patch, !{!1}, !{!41, !44, !45, !46}, !{!"air.patch", !"triangle", !"air.patch_control_point", i32 3}}
!41 = !{i32 0, !"air.patch_control_point_input", !{!"air.patch_control_point_function", ptr @point.MTL_CONTROL_POINT_FN}, !42, !43}
!42 = !{!"air.location_index", i32 2, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!43 = !{!"air.location_index", i32 3, i32 1, !"air.arg_type_name", !"half", !"air.arg_name", !"spare", !"air.arg_unused"}
!44 = !{i32 1, !"air.position_in_patch", !"air.arg_type_name", !"float3", !"air.arg_name", !"weights"}
!45 = !{i32 2, !"air.patch_input", !"air.location_index", i32 5, i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"height"}
!46 = !{i32 3, !"air.patch_id", !"air.arg_type_name", !"ushort", !"air.arg_name", !"id"}

!50 = !{ptr @ordered, !{}, !{!51, !52}, !"early_fragment_tests"}
!51 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.raster_order_group", i32 0, !"air.arg_name", !"total"}
!52 = !{i32 1, !"air.sample_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"sample"}
