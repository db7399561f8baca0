// Pass-through: a triangle that covers three pixels of the first quad of a 4 by 4 target, and is not clipped.
s_mov_b32 m0, 0x1003
s_sendmsg 9
exp prim v0, off, off, off done
v_and_b32 v1, 1, v5
v_lshrrev_b32 v2, 1, v5
v_cvt_f32_u32 v1, v1
v_cvt_f32_u32 v2, v2
v_mad_f32 v1, v1, 1.25, -1.0
v_mad_f32 v2, v2, -1.25, 1.0
v_mov_b32 v3, 1.0
exp pos0 v1, v2, v3, v3 done
s_endpgm
