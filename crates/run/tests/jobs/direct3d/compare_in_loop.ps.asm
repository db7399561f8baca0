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
dcl_sampler s0, mode_comparison
dcl_resource_texture2d (float,float,float,float) t0
dcl_input_ps_siv linear noperspective v0.xy, position
dcl_input_ps linear v1.xy
dcl_output o0.xyzw
dcl_temps 3
mov o0.xyzw, l(0,0,0,0)
lt r0.x, v0.x, l(1.0)
ftou r0.y, v0.x
loop
ult r0.z, r0.y, r1.x
breakc_nz r0.z
utof r1.y, r1.x
mul r1.y, r1.y, l(0.3)
sample_c r0.w, v1.xyxx, t0.xxxx, s0, r1.y
add r2.x, r2.x, r0.w
iadd r1.x, r1.x, l(1)
endloop
mov o0.x, r2.x
ret
