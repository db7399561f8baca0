/* {
  "about": "A cube in perspective, textured and lit by three lights, with a depth test.",
  "draw": {
    "vertices": 36,
    "colors": ["picture"],
    "depth": {"texture": "depths", "clear": 1, "compare": "less"}
  },
  "buffers": {
    "camera": {"f32": [1.3, 0.45, -0.25, -0.5, 0, 1.4, 0.25, 0.5, 0.9, -0.65, 0.36, 0.7, 0.1, 0, 1.5, 4]},
    "lights": {"fill": "floats", "words": 24}
  },
  "textures": {
    "picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"},
    "depths": {"format": "depth32float", "size": [32, 32], "fill": "zeros"},
    "albedo": {"format": "rgba8unorm", "size": [8, 8], "fill": "bits"}
  },
  "samplers": {"albedo": {"filter": "linear", "address": "repeat"}},
  "tolerance": {"picture": 0.02, "depths": 1e-05}
} */
#ifdef VERTEX
layout(binding = 0) uniform camera { mat4 to_clip; };
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

void main() {
    int face = gl_VertexIndex / 6, corner = 0xda4 >> gl_VertexIndex % 6 * 2 & 3;
    uv = vec2(corner & 1, corner >> 1);
    normal = vec3(equal(ivec3(face / 2), ivec3(0, 1, 2))) * (face % 2 * 2 - 1);
    position = normal + normal.zxy * (uv.x * 2 - 1) + normal.yzx * (uv.y * 2 - 1);
    gl_Position = to_clip * vec4(position, 1);
}
#endif

#ifdef PIXEL
struct Light { vec4 place, tint; };
layout(binding = 1) uniform lights { Light light[3]; };
layout(binding = 2) uniform sampler2D albedo;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 facing = normalize(normal), to_eye = normalize(vec3(2, -2, -3) - position), sum = vec3(0.1);
    for (int k = 0; k < 3; k++) {
        vec3 to_light = light[k].place.xyz * 8 - 5 - position, ray = normalize(to_light);
        float shine = pow(max(dot(facing, normalize(ray + to_eye)), 0), 16);
        sum += light[k].tint.rgb * (max(dot(facing, ray), 0) + shine) * 9 / (1 + dot(to_light, to_light));
    }
    color = texture(albedo, uv) * vec4(sum, 1);
}
#endif
