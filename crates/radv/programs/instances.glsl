/* {
  "about": "Instances with attributes of their own, from a first instance and a first vertex.",
  "draw": {
    "vertices": 3,
    "colors": ["picture"],
    "first": 3,
    "instances": 3,
    "first_instance": 1,
    "attributes": [{"location": 0, "buffer": "shifts", "format": "rg32float", "per_instance": true}, {"location": 2, "buffer": "records", "format": "rgba8uint", "stride": 8}, {"location": 3, "buffer": "records", "format": "rgba8snorm", "stride": 8, "offset": 4}]
  },
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "buffers": {"shifts": {"fill": "floats", "words": 8}, "records": {"fill": "bits", "words": 12}},
  "tolerance": {"picture": 1e-05}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(location = 0) in vec2 shift;
layout(location = 2) in uvec4 counts;
layout(location = 3) in vec4 normal;
layout(location = 0) flat out vec4 shade;

void main() {
    gl_Position = corners[gl_VertexIndex] * vec4(0.5, 0.5, 1, 1) + vec4(shift * 2 - 1, 0, 0);
    shade = vec4(counts.xy, gl_InstanceIndex, normal.y);
}
#endif

#ifdef PIXEL
layout(location = 0) flat in vec4 shade;
layout(location = 0) out vec4 color;

void main() {
    color = shade;
}
#endif
