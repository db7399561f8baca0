/* {
  "about": "Cubes and arrays of cubes, in all directions.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 768}},
  "samplers": {
    "cube": {"filter": "linear", "address": "repeat"},
    "cubes": {"filter": "nearest", "address": "repeat"}
  },
  "textures": {
    "cube": {"format": "rgba32float", "size": [4, 4], "layers": 6, "levels": 2, "fill": "floats"},
    "cubes": {"format": "rgba32float", "size": [4, 4], "layers": 18, "fill": "floats"}
  },
  "tolerance": {"results": 0.01}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][3]; };
layout(binding = 1) uniform samplerCube cube;
layout(binding = 2) uniform samplerCubeArray cubes;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec3 direction = vec3(at - 3.37, (i * 5 % 8) - 3.61);
    result[i][0] = textureLod(cube, direction, at.x % 2);
    result[i][1] = textureLod(cubes, vec4(direction.zxy, i % 3), 0);
    result[i][2] = textureGather(cube, direction * vec3(1, 1, 0) + vec3(0, 0, i % 2 == 0 ? 7.3 : -7.3), 1);
}
