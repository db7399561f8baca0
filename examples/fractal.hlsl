// A Julia set, drawn on one triangle that covers the target.
cbuffer Settings : register(b0)
{
    float2 seed;
    float2 extent;      // of the plane, from the middle of the target to its corner
};

struct Corner
{
    float4 position : SV_Position;
    float2 place : TEXCOORD0;
};

Corner vertex(uint id : SV_VertexID)
{
    Corner corner;
    corner.place = float2(id & 1, id >> 1) * 4 - 1;
    corner.position = float4(corner.place, 0, 1);
    return corner;
}

float4 pixel(Corner corner) : SV_Target
{
    float2 z = corner.place * extent;
    float rounds = 0;
    [loop] while (rounds < 256 && dot(z, z) < 64)
    {
        z = float2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + seed;
        rounds += 1;
    }
    float shade = sqrt(rounds / 256);
    return float4(shade * shade, shade * 0.8, sqrt(shade) * 0.7, 1);
}
