; Every thread loads 8 bytes at one address that the table lacks, and gets zeros.
target triple = "air64-apple-macosx15.0.0"

define void @main0(ptr addrspace(2) %table, ptr addrspace(1) %out, i32 %t) {
entry:
  %p = load ptr addrspace(1), ptr addrspace(2) %table
  %p1 = getelementptr i64, ptr addrspace(1) %p, i32 0
  %v = load i64, ptr addrspace(1) %p1
  %p2 = getelementptr i64, ptr addrspace(1) %out, i32 %t
  store i64 %v, ptr addrspace(1) %p2
  ret void
}


!air.kernel = !{!0}
!0 = !{ptr @main0, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"table"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"t"}
