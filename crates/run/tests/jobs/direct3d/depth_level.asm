cs_5_0
dcl_globalFlags refactoringAllowed
dcl_sampler s0, mode_default
dcl_resource_texture2d (float,float,float,float) t0
dcl_uav_raw u0
dcl_temps 4
dcl_thread_group 1, 1, 1
sample_l r0.x, l(0.25,0.5,0,0), t0.xyzw, s0, l(0.75)
store_raw u0.x, l(0), r0.x
ret
