target triple = "air64-apple-macosx15.0.0"

define void @main0(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %t) {
entry:
%pp = load ptr addrspace(1), ptr addrspace(1) %a, align 8
%x = load <4 x i32>, ptr addrspace(1) %pp, align 16
%y = extractelement <4 x i32> %x, i32 3
%v = add i32 %y, 1
%po = getelementptr i32, ptr addrspace(1) %out, i32 %t
store i32 %v, ptr addrspace(1) %po
ret void
}
!air.kernel = !{!0}
!0 = !{ptr @main0, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5, !6}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"b0"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"b1"}
!5 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"b2"}
!6 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"t"}

