// A helper has no vote: only the left column would say yes, and it is not covered.
v_cmp_gt_f32 vcc, 1.0, v2
s_cmp_lg_u64 vcc, 0
s_cselect_b32 s10, 9, 4
v_mov_b32 v1, s10
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
