// Input signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Position 0 xyzw 0 POS float xyzw
// TEXCOORD 0 xyzw 1 NONE float xyzw
//
// Output signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Target 0 xyzw 0 TARGET float xyzw
//
ps_5_0
dcl_input_ps linear sample v1.x
dcl_output o0.xyzw
dcl_temps 1
eval_snapped r0.x, v1.x, l(0,0,0,0)
mov o0.xyzw, r0.xxxx
ret
