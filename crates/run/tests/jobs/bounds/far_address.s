; A scalar load from an address that the table lacks reads zero.
  s_mov_b32 s8, 0
  s_mov_b32 s9, 0x20
  s_load_dword s10, s[8:9], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v1, s10
  buffer_store_dword v1, off, s[0:3], 0
  s_endpgm
