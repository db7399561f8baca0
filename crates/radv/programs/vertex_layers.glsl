/* {
  "about": "Each instance chooses its layer, and the first viewport, in the vertex stage.",
  "draw": {"vertices": 15, "instances": 3, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros", "layers": 3}},
  "tolerance": {"picture": 0.0001},
  "may_refuse": ["Layer"]
} */
#extension GL_ARB_shader_viewport_layer_array : require
#include "scatter.glsl"

#ifdef VERTEX
layout(location = 0) out vec4 shade;
void main() {
    gl_Position = scattered(gl_VertexIndex + 15 * gl_InstanceIndex);
    shade = tint(gl_VertexIndex);
    gl_Layer = 2 - gl_InstanceIndex;
    gl_ViewportIndex = gl_VertexIndex >> 8;
}
#endif
#include "shade_pixels.glsl"
