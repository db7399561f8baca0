//! Draws of real DXBC and AIR. Each expected picture is worked out here, from the Direct3D 11.3 functional
//! specification or the Metal Shading Language, and holds on every device that can run the draw.

#[macro_use]
mod scene;

mod bindings;
mod derivatives;
mod filtering;
mod fixed_function;
mod geometry;
mod linking;
mod metal;
mod pixel_inputs;
mod pixel_outputs;
mod sampling;
mod tessellation;
mod texels;
mod vertices;
