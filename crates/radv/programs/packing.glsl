/* {
  "about": "Conversions to and from packed bytes and halves.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 128}, "results": {"fill": "zeros", "words": 256}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uvec2 pair[]; };
layout(binding = 1) buffer results { uvec4 result[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    uvec2 p = pair[i];
    vec2 halves = unpackHalf2x16(p.y & 0xb7ffb7ffu | 0x20002000u);
    result[i] = uvec4(packUnorm4x8(unpackUnorm4x8(p.x).wzyx), packSnorm4x8(unpackSnorm4x8(p.y).yxwz),
        packHalf2x16(halves.yx * 2), packUnorm2x16(unpackUnorm2x16(p.x).yx));
}
