; A kernel as older tools print it: typed pointers, and blocks whose numbers are only comments.
; It sums four halves of a table and of its input. typed.bc is this file through llvm-as-14, unwrapped.
target triple = "air64-apple-macosx10.15.0"

%struct.Pair = type { i8, <3 x half> }

@table = internal addrspace(2) constant [2 x %struct.Pair] [%struct.Pair zeroinitializer, %struct.Pair { i8 -1, <3 x half> <half 1.0, half 0xH4000, half -5.0e-1> }], align 8

define void @"sum \22of\22 four"(half addrspace(1)* nocapture readonly "air-buffer-no-alias", i8 addrspace(1)*) local_unnamed_addr #0 {
  %3 = alloca [4 x half], align 2
  %4 = bitcast [4 x half]* %3 to i8*
  call void @llvm.memcpy.p0i8.p2i8.i64(i8* align 2 %4, i8 addrspace(2)* align 8 bitcast (<3 x half> addrspace(2)* getelementptr inbounds ([2 x %struct.Pair], [2 x %struct.Pair] addrspace(2)* @table, i64 0, i64 1, i32 1) to i8 addrspace(2)*), i64 8, i1 false)
  br label %5

; <label>:5:
  %6 = phi i64 [ 0, %2 ], [ %15, %5 ]
  %7 = phi float [ 2.500000e-01, %2 ], [ %14, %5 ]
  %8 = getelementptr inbounds [4 x half], [4 x half]* %3, i64 0, i64 %6
  %9 = load half, half* %8, align 2
  %10 = getelementptr inbounds half, half addrspace(1)* %0, i64 %6
  %11 = load volatile half, half addrspace(1)* %10, align 2
  %12 = fadd fast half %9, %11
  %13 = tail call float @air.convert.f.f32.f.f16(half %12) #0
  %14 = fadd float %7, %13
  %15 = add nuw nsw i64 %6, 1
  switch i64 %15, label %5 [
    i64 4, label %16
  ]

; <label>:16:
  %17 = bitcast i8 addrspace(1)* %1 to float addrspace(1)*
  store float %14, float addrspace(1)* %17, align 4
  ret void
}

declare float @air.convert.f.f32.f.f16(half) #0
declare void @llvm.memcpy.p0i8.p2i8.i64(i8*, i8 addrspace(2)*, i64, i1)

attributes #0 = { nounwind "frame-pointer"="all" }

!air.kernel = !{!0}
!0 = !{void (half addrspace(1)*, i8 addrspace(1)*)* @"sum \22of\22 four", !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write"}
