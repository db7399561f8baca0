//! The objects of one job, destroyed together in the reverse order of their making.

use ash::prelude::VkResult;
use ash::vk;

use super::Vulkan;
use crate::{Error, Result};

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

pub(super) struct Objects<'a> {
    pub vulkan: &'a Vulkan,
    pub device: &'a ash::Device,
    destructors: Vec<Box<dyn FnOnce() + 'a>>,
}

impl<'a> Objects<'a> {
    pub fn new(vulkan: &'a Vulkan) -> Self {
        Self { vulkan, device: &vulkan.device, destructors: Vec::new() }
    }

    /// Takes charge of what a call has made.
    pub fn keep<T: Copy + 'a>(&mut self, made: VkResult<T>, destroy: Destroy<T>) -> Result<T> {
        let (object, device) = (made?, self.device);
        self.destructors.push(Box::new(move || unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    pub fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        flags: vk::MemoryAllocateFlags,
    ) -> Result<vk::DeviceMemory> {
        let memory = unsafe {
            self.vulkan.instance.raw.get_physical_device_memory_properties(self.vulkan.physical)
        };
        let mut types = (0..).zip(memory.memory_types_as_slice());
        let (index, _) = types
            .find(|(index, kind)| {
                needs.memory_type_bits >> index & 1 == 1u32
                    && kind.property_flags.contains(properties)
            })
            .ok_or_else(|| Error::Unsupported("it has no fitting kind of memory".to_owned()))?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut flags);
        self.keep(unsafe { self.device.allocate_memory(&info, None) }, ash::Device::free_memory)
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        if !self.vulkan.is_hung.get() {
            self.destructors.drain(..).rev().for_each(|destroy| destroy());
        }
    }
}
