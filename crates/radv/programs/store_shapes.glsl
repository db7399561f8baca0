/* {
  "about": "Stores in every shape.",
  "workgroups": [1, 1, 1],
  "textures": {
    "line": {"format": "r32uint", "size": [96], "fill": "bits"},
    "lines": {"format": "r32uint", "size": [16], "layers": 6, "fill": "bits"},
    "planes": {"format": "rgba32sint", "size": [4, 4], "layers": 6, "fill": "bits"},
    "volume": {"format": "rgba32float", "size": [4, 4, 6], "fill": "zeros"},
    "cube": {"format": "r32float", "size": [4, 4], "layers": 6, "fill": "zeros"}
  }
} */
layout(local_size_x = 4, local_size_y = 4, local_size_z = 6) in;
layout(binding = 0, r32ui) writeonly uniform uimage1D line;
layout(binding = 1, r32ui) writeonly uniform uimage1DArray lines;
layout(binding = 2, rgba32i) writeonly uniform iimage2DArray planes;
layout(binding = 3, rgba32f) writeonly uniform image3D volume;
layout(binding = 4, r32f) writeonly uniform imageCube cube;

void main() {
    ivec3 at = ivec3(gl_LocalInvocationID);
    int i = int(gl_LocalInvocationIndex);
    imageStore(line, i, uvec4(i * i));
    imageStore(lines, ivec2(i % 16, at.z), uvec4(~i));
    if (i % 3 != 0) imageStore(planes, at, ivec4(-i, i, 0, 0));
    imageStore(volume, at, vec4(at, i));
    imageStore(cube, at, vec4(i));
}
