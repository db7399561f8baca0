/* {
  "about": "Perspective, linear, centroid, per-sample and flat inputs in one program.",
  "draw": {"vertices": 6, "colors": ["picture"]},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(location = 0) out float smooth_value;
layout(location = 1) noperspective out float linear_value;
layout(location = 2) centroid out float centroid_value;
layout(location = 3) sample out float sample_value;
layout(location = 4) flat out ivec2 flat_value;

void main() {
    gl_Position = corners[gl_VertexIndex];
    smooth_value = gl_VertexIndex;
    linear_value = gl_VertexIndex * 2;
    centroid_value = gl_VertexIndex % 2;
    sample_value = gl_VertexIndex % 4;
    flat_value = ivec2(gl_VertexIndex + 1, -1);
}
#endif

#ifdef PIXEL
layout(location = 0) in float smooth_value;
layout(location = 1) noperspective in float linear_value;
layout(location = 2) centroid in float centroid_value;
layout(location = 3) sample in float sample_value;
layout(location = 4) flat in ivec2 flat_value;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(smooth_value, linear_value, centroid_value + 8 * sample_value, flat_value.x * flat_value.y);
}
#endif
