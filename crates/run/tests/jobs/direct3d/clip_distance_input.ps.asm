// Input signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Position 0 xyzw 0 POS float xyzw
// SV_ClipDistance 0 x 1 CLIPDST float x
//
// Output signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Target 0 xyzw 0 TARGET float xyzw
//
ps_5_0
dcl_input_ps_siv linear v1.x, clip_distance
dcl_output o0.xyzw
mov o0.xyzw, v1.xxxx
ret
