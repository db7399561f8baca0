cs_5_0
dcl_globalFlags refactoringAllowed
dcl_sampler s0, mode_comparison
dcl_resource_texturecube (float,float,float,float) t0
dcl_uav_raw u0
dcl_temps 4
dcl_thread_group 1, 1, 1
sample_c_lz r0.x, l(0,-1.0,0,0), t0.xxxx, s0, l(3.0)
sample_c_lz r0.y, l(0,1.0,0,0), t0.xxxx, s0, l(3.0)
store_raw u0.xy, l(0), r0.xyxx
ret
