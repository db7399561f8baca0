; A buffer slot with nothing bound is a null pointer.
target triple = "air64-apple-macosx15.0.0"

define void @main0(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %mask, i32 %t) {
entry:
  %p1 = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %x = load i32, ptr addrspace(1) %p1
  %given = icmp ne ptr addrspace(1) %mask, null
  br i1 %given, label %masked, label %done
masked:
  %p2 = getelementptr i32, ptr addrspace(1) %mask, i32 %t
  %m = load i32, ptr addrspace(1) %p2
  %y = add i32 %m, %x
  br label %done
done:
  %v = phi i32 [ %x, %entry ], [ %y, %masked ]
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %p3
  ret void
}


!air.kernel = !{!0}
!0 = !{ptr @main0, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5, !6}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!5 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"mask"}
!6 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"t"}
