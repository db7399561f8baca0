/* {
  "about": "Stores that convert, and an image that is read and written.",
  "workgroups": [1, 1, 1],
  "textures": {
    "colors": {"format": "rgba8unorm", "size": [8, 8], "fill": "bits"},
    "normals": {"format": "rgba8snorm", "size": [8, 8], "fill": "zeros"},
    "halves": {"format": "rgba16float", "size": [8, 8], "fill": "zeros"},
    "shorts": {"format": "rgba16uint", "size": [8, 8], "fill": "zeros"}
  }
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform image2D colors;
layout(binding = 1, rgba8_snorm) writeonly uniform image2D normals;
layout(binding = 2, rgba16f) writeonly uniform image2D halves;
layout(binding = 3, rgba16ui) writeonly uniform uimage2D shorts;

void main() {
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec4 color = imageLoad(colors, at), counts = round(color * 255);
    imageStore(colors, at, 1 - color.gbar);
    imageStore(normals, at, (counts - 120) / 127);
    imageStore(halves, at, counts / 8);
    imageStore(shorts, at, uvec4(counts * 200));
}
