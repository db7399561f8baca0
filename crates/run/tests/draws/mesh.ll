; Each of four threads makes a point on its own pixel. The second is culled, and the last is past the count.

define void @mesh(ptr addrspace(7) %mesh, i32 %thread) {
  %column = uitofp i32 %thread to float
  %scaled = fmul float %column, 0.5
  %x = fadd float %scaled, -0.75
  %position = insertelement <4 x float> <float 0.0, float 0.0, float 0.5, float 1.0>, float %x, i32 0
  %index = trunc i32 %thread to i8
  %culled = icmp eq i32 %thread, 1
  call void @air.set_position_mesh(ptr addrspace(7) %mesh, i32 %thread, <4 x float> %position)
  call void @air.set_point_size_mesh(ptr addrspace(7) %mesh, i32 %thread, float 1.0)
  call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %thread, i8 %index)
  call void @air.set_primitive_culled_mesh(ptr addrspace(7) %mesh, i32 %thread, i1 %culled)
  call void @air.set_primitive_count_mesh(ptr addrspace(7) %mesh, i32 3)
  ret void
}

define <4 x float> @white() {
  ret <4 x float> <float 1.0, float 1.0, float 1.0, float 1.0>
}

declare void @air.set_position_mesh(ptr addrspace(7), i32, <4 x float>)
declare void @air.set_point_size_mesh(ptr addrspace(7), i32, float)
declare void @air.set_index_mesh(ptr addrspace(7), i32, i8)
declare void @air.set_primitive_culled_mesh(ptr addrspace(7), i32, i1)
declare void @air.set_primitive_count_mesh(ptr addrspace(7), i32)

!air.mesh = !{!0}
!air.fragment = !{!6}
!0 = !{ptr @mesh, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.mesh", !{!"air.mesh_type_info", !{!3, !4}, !{!5}, i32 4, i32 4, !"air.point"}, !"air.arg_name", !"mesh"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread"}
!3 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!4 = !{!"air.point_size", !"air.arg_type_name", !"float", !"air.arg_name", !"size"}
!5 = !{!"air.primitive_culled", !"air.arg_type_name", !"bool", !"air.arg_name", !"culled"}
!6 = !{ptr @white, !{!7}, !{}}
!7 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
