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
dcl_sampler s0, mode_default
dcl_resource_texture2d (float,float,float,float) t0
dcl_input_ps_siv linear noperspective v0.xy, position
dcl_input_ps linear v1.xy
dcl_output o0.xyzw
dcl_temps 3
mov o0.xyzw, l(0,0,0,0)
lt r0.x, v0.x, l(1.0)
sample_b o0.x, v1.xyxx, t0.xyzw, s0, l(-1.0)
ret
