/* {
  "about": "Sizes and level counts, which RADV decodes from the descriptors.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1024}},
  "textures": {
    "plane": {"format": "r8unorm", "size": [37, 10], "levels": 4, "fill": "bits"},
    "volume": {"format": "r8unorm", "size": [6, 5, 3], "levels": 2, "fill": "bits"},
    "cubes": {"format": "r8unorm", "size": [4, 4], "layers": 12, "fill": "bits"},
    "planes": {"format": "r32float", "size": [7, 2], "layers": 3, "fill": "zeros"}
  }
} */
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { ivec4 result[][4]; };
layout(binding = 1) uniform texture2D plane;
layout(binding = 2) uniform texture3D volume;
layout(binding = 3) uniform textureCubeArray cubes;
layout(binding = 4, r32f) readonly uniform image2DArray planes;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    result[i][0] = ivec4(textureSize(plane, at.x % 4), textureQueryLevels(plane), textureQueryLevels(volume));
    result[i][1] = ivec4(textureSize(volume, at.y % 2), 0);
    result[i][2] = ivec4(textureSize(cubes, 0), 0);
    result[i][3] = ivec4(imageSize(planes), 0);
}
