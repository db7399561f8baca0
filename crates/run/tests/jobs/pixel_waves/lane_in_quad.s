// A lane's number tells its place in its quad.
v_mbcnt_lo_u32_b32 v4, -1, 0
v_and_b32 v1, 3, v4
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
