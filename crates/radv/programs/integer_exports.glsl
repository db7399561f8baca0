/* {
  "about": "Integer targets of each width, with a gap among them.",
  "draw": {"vertices": 3, "colors": ["bytes", null, "shorts", "words", "single"]},
  "textures": {
    "bytes": {"format": "rgba8uint", "size": [16, 16], "fill": "zeros"},
    "shorts": {"format": "rgba16sint", "size": [16, 16], "fill": "zeros"},
    "words": {"format": "rgba32uint", "size": [16, 16], "fill": "zeros"},
    "single": {"format": "r32sint", "size": [16, 16], "fill": "zeros"}
  }
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out uvec4 byte_color;
layout(location = 2) out ivec4 short_color;
layout(location = 3) out uvec4 word_color;
layout(location = 4) out int single_color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    byte_color = uvec4(at * 17, at.x * at.y, 7);
    short_color = ivec4(at * 2000 - 16000, -1, at.x);
    word_color = uvec4(at * 0x10001001, 0xffffffffu, 0x7fc00001);
    single_color = -at.x * at.y;
}
#endif
