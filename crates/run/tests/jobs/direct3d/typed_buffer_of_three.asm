cs_5_0
dcl_globalFlags refactoringAllowed
dcl_resource_buffer (uint,uint,uint,uint) t0
dcl_uav_raw u0
dcl_temps 4
dcl_thread_group 1, 1, 1
bufinfo r0.x, t0.xyzw
ld r0.yz, l(2,0,0,0), t0.xxwx
store_raw u0.xyz, l(0), r0.xyzx
ret
