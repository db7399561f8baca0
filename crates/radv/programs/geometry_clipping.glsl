/* {
  "about": "Triangles that are dropped, doubled and clipped, in more invocations than one group holds.",
  "draw": {"vertices": 12, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(triangles, invocations = 8) in;
layout(triangle_strip, max_vertices = 36) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
out float gl_ClipDistance[1];
void main() {
    for (int copy = 0; copy < int(seed[gl_PrimitiveIDIn * 8 + gl_InvocationID].w * 3); copy++) {
        for (int corner = 0; corner < 3; corner++) {
            vec2 shift = seed[gl_InvocationID * 2 + copy].xy - 0.5;
            gl_Position = vec4(gl_in[corner].gl_Position.xy / 2 + shift, 0.5, 1);
            gl_ClipDistance[0] = 0.25 - gl_Position.x;
            shade = given[corner] + copy;
            EmitVertex();
        }
        EndPrimitive();
    }
}
#endif
#include "shade_pixels.glsl"
