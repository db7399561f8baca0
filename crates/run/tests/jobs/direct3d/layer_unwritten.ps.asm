// Input signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Position 0 xyzw 0 POS float xyzw
// SV_RenderTargetArrayIndex 0 x 1 RTINDEX uint x
//
// Output signature:
//
// Name Index Mask Register SysValue Format Used
// ---- ----- ---- -------- -------- ------ ----
// SV_Target 0 xyzw 0 TARGET float xyzw
//
ps_5_0
dcl_input_ps_siv constant v1.x, rendertarget_array_index
dcl_output o0.xyzw
iadd o0.xyzw, v1.xxxx, l(1.0,1.0,1.0,1.0)
ret
