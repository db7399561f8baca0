; Rings around the middle of a picture of 256 by 256 pixels, one word to a pixel.
; s[0:3] describe the picture, s4 is the workgroup's row and v0 the thread's column.
    v_cvt_f32_u32 v1, v0
    v_cvt_f32_u32 v2, s4
    v_subrev_f32 v1, 128.0, v1
    v_subrev_f32 v2, 128.0, v2
    v_mul_f32 v1, v1, v1
    v_fmac_f32 v1, v2, v2
    v_sqrt_f32 v1, v1                   ; the distance from the middle
    v_mov_b32 v3, 0xff402010            ; the background
    v_cmp_gt_f32 vcc, 120.0, v1
    s_and_saveexec_b64 s[6:7], vcc
    s_cbranch_execz store
    v_mul_f32 v2, 0.0625, v1            ; in whole turns
    v_cos_f32 v2, v2
    v_fmaak_f32 v2, 100.0, v2, 100.0
    v_cvt_u32_f32 v2, v2
    v_cvt_u32_f32 v1, v1
    v_lshl_or_b32 v3, v1, 9, v2
    v_or_b32 v3, 0xff900000, v3
store:
    s_mov_b64 exec, s[6:7]
    v_lshl_add_u32 v0, s4, 8, v0
    buffer_store_dword v3, v0, s[0:3], 0 idxen
    s_endpgm
