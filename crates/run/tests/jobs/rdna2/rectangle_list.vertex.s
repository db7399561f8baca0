// Pass-through. Bits 0 and 1 of the vertex index pick the corner of a square in the middle.
s_mov_b32 m0, 0x1003
s_sendmsg 9
exp prim v0, off, off, off done
v_and_b32 v1, 1, v5
v_lshrrev_b32 v2, 1, v5
v_cvt_f32_u32 v1, v1
v_cvt_f32_u32 v2, v2
v_add_f32 v3, -0.5, v1
v_sub_f32 v4, 0.5, v2
v_mov_b32 v6, 1.0
exp pos0 v3, v4, v6, v6 done
exp param0 v1, v2, off, off
s_endpgm
