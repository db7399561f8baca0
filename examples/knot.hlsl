// A torus knot over a backdrop, made from nothing but the vertex id. `knot.json` draws it.
// The .dxbc files beside it are `place` (vs_5_0) and `shade` (ps_5_0), as vkd3d-shader 2.1 compiles them.

cbuffer Knot : register(b0)
{
    float2 steps; // Quads along the tube, and around it.
    float2 turns;
    float2 scale;
    float radius;
    float tilt;
};

Texture2D<float4> palette : register(t0);
SamplerState repeating : register(s0);

static const float TAU = 6.2831853;

struct Vertex
{
    float4 position : SV_Position;
    float3 normal : NORMAL;
    float2 place : TEXCOORD;
    nointerpolation uint is_backdrop : BACKDROP;
};

float3 curve(float along)
{
    float2 angles = TAU * along * turns;
    float reach = 2 + cos(angles.y);
    float3 at = float3(reach * cos(angles.x), reach * sin(angles.x), 1.2 * sin(angles.y));
    return float3(at.x, at.y * cos(tilt) - at.z * sin(tilt), at.y * sin(tilt) + at.z * cos(tilt));
}

Vertex place(uint id : SV_VertexID)
{
    Vertex vertex = (Vertex)0;
    if (id < 3)
    {
        vertex.place = float2(id & 1, id >> 1) * 4 - 1;
        vertex.position = float4(vertex.place, 0.99, 1);
        vertex.is_backdrop = 1;
        return vertex;
    }
    uint quad = (id - 3) / 6, corner = (id - 3) % 6;
    uint2 cell = uint2(quad / (uint)steps.y, quad % (uint)steps.y) + (uint2(0x32, 0x2c) >> corner & 1);
    vertex.place = float2(cell) / steps;
    float3 centre = curve(vertex.place.x);
    float3 ahead = curve(vertex.place.x + 0.002), behind = curve(vertex.place.x - 0.002);
    float3 side = normalize(cross(ahead - behind, ahead + behind));
    float3 up = normalize(cross(side, ahead - behind));
    vertex.normal = side * cos(TAU * vertex.place.y) + up * sin(TAU * vertex.place.y);
    float3 at = centre + radius * vertex.normal;
    float distance = at.z + 12;
    vertex.position = float4(at.xy * scale, distance - 4, distance);
    return vertex;
}

float4 shade(Vertex vertex) : SV_Target
{
    float3 paint = palette.Sample(repeating, float2(vertex.place.x, 0.5)).rgb;
    float2 cells = vertex.place * float2(96, 10);
    float2 from_seam = abs(frac(cells) - 0.5) / fwidth(cells);
    paint *= lerp(0.45, 1, saturate(min(from_seam.x, from_seam.y)));

    float3 normal = normalize(vertex.normal), light = normalize(float3(-0.5, 0.7, -0.6));
    float diffuse = saturate(dot(normal, light));
    float glint = pow(saturate(dot(normal, normalize(light - float3(0, 0, 1)))), 60);
    float rim = pow(saturate(1 + normal.z), 3);
    float3 color = paint * (0.08 + diffuse) + 0.7 * glint + rim * float3(0.1, 0.16, 0.3);
    float3 backdrop = float3(0.014, 0.018, 0.034);
    return float4(vertex.is_backdrop ? backdrop : color, 1);
}
