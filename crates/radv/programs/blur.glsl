/* {
  "about": "A binomial blur of five by five texels, from a sampled image to a storage image.",
  "workgroups": [3, 2, 1],
  "textures": {
    "photo": {"format": "rgba8unorm", "size": [21, 13], "fill": "bits"},
    "blurred": {"format": "rgba32float", "size": [21, 13], "fill": "zeros"}
  },
  "samplers": {"photo": {}},
  "tolerance": {"blurred": 1e-05}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D photo;
layout(binding = 1, rgba32f) writeonly uniform image2D blurred;
const float weights[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};

void main() {
    ivec2 place = ivec2(gl_GlobalInvocationID.xy), size = imageSize(blurred);
    if (any(greaterThanEqual(place, size))) return;
    vec4 sum = vec4(0);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            sum += weights[x + 2] * weights[y + 2] * textureLod(photo, (place + vec2(x, y) + 0.5) / size, 0);
    imageStore(blurred, place, sum);
}
