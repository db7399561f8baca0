// Input signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_VertexID 0 x 0 VERTID uint x
//
// Output signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Position 0 xyzw 0 POS float xyzw
// SV_ClipDistance 0 x 1 CLIPDST float x
//
vs_5_0
dcl_input_sgv v0.x, vertex_id
dcl_output_siv o0.xyzw, position
dcl_output_siv o1.x, clip_distance
dcl_temps 2
and r0.x, v0.x, l(1)
ushr r0.y, v0.x, l(1)
utof r0.xy, r0.xyxx
mad o0.xy, r0.xyxx, l(4.0, 4.0, 0, 0), l(-1.0, -1.0, 0, 0)
mov o0.zw, l(0, 0, 0.5, 1.0)
mov o1.x, l(2.0)
ret
