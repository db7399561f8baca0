/* {
  "about": "Strips whose number and length depend on the data, in groups of several waves.",
  "draw": {"topology": "line-list", "vertices": 16, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(lines) in;
layout(triangle_strip, max_vertices = 80) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    int count = int(given[0].r * 80);
    for (int vertex = 0; vertex < count; vertex++) {
        vec4 middle = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, vertex / 2 / 16.0);
        gl_Position = middle + vec4(0, (vertex & 1) / 4.0, 0, 0);
        shade = vec4(given[1].rgb, vertex / 64.0);
        EmitVertex();
        if (seed[vertex].z < 0.125) EndPrimitive();
    }
}
#endif
#include "shade_pixels.glsl"
