// A mask is counted as a pair, so the wave has 64 lanes.
v_cmp_lt_u32 s[30:31], 20, v0
s_bcnt1_i32_b64 s20, s[30:31]
v_mov_b32 v1, s20
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
