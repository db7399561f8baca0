//! Runs a shader in the interpreter on guest memory, as it was lifted or as it is lowered for a host.

use shadelift_ir::interface::Role;
use shadelift_ir::interpret::{Binding, Bindings, BufferId, Settings, dispatch};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{Host, Result, Shader};
use shadelift_rdna2::Resolution;

use super::machine::Memory;

const ALIGNMENT: u32 = 256;

/// Hosts that between them take every rung of the wave ladder, and emulate every width.
pub fn hosts() -> [(&'static str, Host); 4] {
    let with_subgroups = |size| {
        let mut host = Host::vulkan();
        host.limits.subgroup_sizes = [size; 2];
        host
    };
    let mut hosts = [
        ("subgroups of 8", with_subgroups(8)),
        ("subgroups of 32", with_subgroups(32)),
        ("subgroups of 64", with_subgroups(64)),
        ("WebGPU", Host::minimal(Api::WebGpu)),
    ];
    for (_, host) in &mut hosts {
        (host.limits.workgroup_threads, host.limits.workgroup_size) = (1024, [1024; 3]);
    }
    hosts
}

/// Where a range of guest memory lies: its buffer, and its offset there.
type Home = (BufferId, usize);

/// A buffer for each range, at its guest address.
fn map_ranges(bindings: &mut Bindings, memory: &Memory) -> Vec<Home> {
    let map = |(address, bytes): &(u64, Vec<u8>)| {
        let buffer = bindings.add_buffer(bytes.clone());
        bindings.map(*address, buffer);
        (buffer, 0)
    };
    memory.0.iter().map(map).collect()
}

/// One buffer for all the ranges, and the address table that describes it.
fn pool_ranges(
    bindings: &mut Bindings,
    memory: &Memory,
    shader: &Shader,
    host: &Host,
) -> Vec<Home> {
    let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
    for (_, range) in &memory.0 {
        offsets.push(bytes.len());
        bytes.extend(range);
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
    }
    let (size, pool) = (bytes.len(), bindings.add_buffer(bytes));
    let start = if host.has(Feature::DeviceAddresses) { bindings.device_address(pool) } else { 0 };
    let row = |((address, bytes), offset): (&(u64, Vec<u8>), &usize)| {
        [*address, bytes.len() as u64, start + *offset as u64, 0]
    };
    let mut rows: Vec<_> = memory.0.iter().zip(&offsets).map(row).collect();
    rows.sort_unstable();
    let table: Vec<u8> = [rows.len() as u64, 0]
        .iter()
        .chain(rows.as_flattened())
        .flat_map(|field| field.to_le_bytes())
        .collect();
    for resource in &shader.interface.resources {
        match resource.role {
            Role::AddressTable => _ = bindings.bind_buffer(&resource.name, table.clone()),
            Role::AddressPool => bindings.bind(&resource.name, Binding::Buffer(pool, 0..size)),
            _ => {}
        }
    }
    offsets.into_iter().map(|offset| (pool, offset)).collect()
}

/// Gives the memory after the dispatch. `host` is the one that the shader is lowered for, if any.
pub fn interpret(
    shader: &Shader,
    host: Option<&Host>,
    resolution: &Resolution,
    mut memory: Memory,
    workgroups: [u32; 3],
) -> Result<Memory> {
    let mut bindings = Bindings::default();
    let homes = match host {
        Some(host) => pool_ranges(&mut bindings, &memory, shader, host),
        None => map_ranges(&mut bindings, &memory),
    };
    bindings.bind_buffer("gds", vec![0; 1 << 16]);
    let alignment = host.unwrap_or(&Host::vulkan()).limits.storage_buffer_alignment;
    for resource in &shader.interface.resources {
        let Some(range) = resolution.buffer(&resource.name) else { continue };
        match memory.find(range.address - range.address % u64::from(alignment)) {
            Some((index, start)) => {
                let (buffer, offset) = homes[index];
                let (length, skipped) =
                    (memory.0[index].1.len(), range.address % u64::from(alignment));
                let size = (skipped + range.size).max(1).next_multiple_of(4) as usize;
                let end = if range.may_overrun { length } else { length.min(start + size) };
                bindings
                    .bind(&resource.name, Binding::Buffer(buffer, offset + start..offset + end));
            }
            None => _ = bindings.bind_buffer(&resource.name, vec![0; 4]),
        }
    }
    let given =
        |value: &_| Some((Clone::clone(value), resolution.runtime_value(value, alignment)?));
    let runtime_data = shader.interface.runtime_data.iter().filter_map(given).collect();
    let settings = Settings {
        runtime_data,
        checks_barriers: host.is_some(),
        step_limit: 1 << 27,
        ..Settings::default()
    };
    dispatch(shader, &mut bindings, workgroups, &settings)?;
    for ((_, bytes), (buffer, offset)) in memory.0.iter_mut().zip(homes) {
        *bytes = bindings.bytes(buffer)[offset..][..bytes.len()].to_vec();
    }
    Ok(memory)
}
