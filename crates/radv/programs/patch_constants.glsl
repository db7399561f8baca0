/* {
  "about": "Four points become nine, which read one another after a barrier. The domain stage reads the factors.",
  "draw": {"topology": "patch-list", "patch_points": 4, "vertices": 16, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["tessellation_shaders"]
} */
#include "scatter_vertices.glsl"

#ifdef HULL
layout(vertices = 9) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 point[];
layout(location = 1) patch out vec4 total;
void main() {
    point[gl_InvocationID] = given[gl_InvocationID % 4] * gl_InvocationID;
    barrier();
    if (gl_InvocationID == 8) {
        vec4 sum = vec4(0);
        for (int other = 0; other < 9; other++) sum += point[other];
        total = sum;
        gl_TessLevelOuter = float[](2, 4, 2, 8);
        gl_TessLevelInner = float[](4, 2 << gl_PrimitiveID);
    }
}
#endif

#ifdef DOMAIN
layout(quads, fractional_even_spacing, cw) in;
layout(location = 0) in vec4 point[];
layout(location = 1) patch in vec4 total;
layout(location = 0) out vec4 shade;
void main() {
    vec2 cell = vec2(gl_PrimitiveID & 1, gl_PrimitiveID >> 1);
    gl_Position = vec4(cell - 1 + gl_TessCoord.xy * 0.875, 0.5, 1);
    shade = total + point[gl_PrimitiveID + 5] * gl_TessCoord.x + gl_TessLevelInner[1] * gl_TessCoord.y;
}
#endif
#include "shade_pixels.glsl"
