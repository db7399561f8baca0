// Two masks are combined as pairs, so the wave has 64 lanes.
v_cmp_lt_u32 s[30:31], 20, v0
v_cmp_gt_u32 s[32:33], 50, v0
s_and_b64 s[34:35], s[32:33], s[30:31]
v_cndmask_b32 v1, 0, v0, s[34:35]
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
