// Shows the first two channels of parameter 0.
v_interp_p1_f32 v2, v0, attr0.x
v_interp_p1_f32 v3, v0, attr0.y
v_interp_p2_f32 v2, v1, attr0.x
v_interp_p2_f32 v3, v1, attr0.y
exp mrt0 v2, v3, off, off done vm
s_endpgm
