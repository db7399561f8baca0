/* {
  "about": "Indexed patches in several groups and instances, with back faces culled.",
  "draw": {"topology": "patch-list", "patch_points": 3, "vertices": 150, "instances": 2, "indices": {"buffer": "order"}, "cull": "back", "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}, "order": {"fill": 100, "words": 150}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["tessellation_shaders"]
} */
#include "scatter_vertices.glsl"

#ifdef HULL
layout(vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 point[];
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    point[gl_InvocationID] = given[(gl_InvocationID + 1) % 3] + gl_PrimitiveID;
    gl_TessLevelOuter[gl_InvocationID] = 2;
    gl_TessLevelInner[0] = 1;
}
#endif

#ifdef DOMAIN
layout(triangles, equal_spacing, ccw) in;
layout(location = 0) in vec4 point[];
layout(location = 0) out vec4 shade;
void main() {
    // Weights in sixteenths keep the positions exact.
    vec2 weight = round(gl_TessCoord.xy * 16) / 16;
    vec3 all = vec3(weight, 1 - weight.x - weight.y);
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * all;
    shade = mat3x4(point[0], point[1], point[2]) * all;
}
#endif
#include "shade_pixels.glsl"
