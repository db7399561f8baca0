//! The loader, the instance, the validation layer and the choice of a device.

use std::ffi::{CStr, c_void};
use std::sync::{Mutex, PoisonError};

use ash::ext::debug_utils;
use ash::khr::portability_enumeration;
use ash::vk;

use crate::{Error, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Extensions, and the Vulkan revision that brought each. An older layer refuses them.
const RECENT_EXTENSIONS: [(&CStr, u32); 1] =
    [(ash::khr::shader_maximal_reconvergence::NAME, vk::make_api_version(0, 1, 3, 276))];

type Messages = Mutex<Vec<String>>;

pub(super) struct Instance {
    pub raw: ash::Instance,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, because the messenger points to it.
    messages: Box<Messages>,
    loader: ash::Entry,
}

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    let (message, messages) =
        unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    let message = message.unwrap_or_default().to_string_lossy().into_owned();
    messages.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    vk::FALSE
}

impl Instance {
    pub fn new(validate: bool) -> Result<Self> {
        let loader = unsafe { ash::Entry::load() }
            .map_err(|error| Error::NoDevice(format!("the Vulkan loader is missing: {error}")))?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let (layers, mut extensions) = ([VALIDATION_LAYER.as_ptr()], Vec::new());
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            info = info.enabled_layer_names(&layers);
            extensions.push(debug_utils::NAME.as_ptr());
        }
        // The loader otherwise hides the drivers that lack part of Vulkan, such as MoltenVK.
        let offered = unsafe { loader.enumerate_instance_extension_properties(None) };
        let mut offered = offered.iter().flatten();
        if offered.any(|it| it.extension_name_as_c_str() == Ok(portability_enumeration::NAME)) {
            info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            extensions.push(portability_enumeration::NAME.as_ptr());
        }
        let info = info.enabled_extension_names(&extensions);
        let raw = unsafe { loader.create_instance(&info, None) }.map_err(|error| {
            Error::NoDevice(match error {
                vk::Result::ERROR_LAYER_NOT_PRESENT => {
                    "the Khronos validation layer is not installed".to_owned()
                }
                _ => format!("no Vulkan driver starts ({error:?})"),
            })
        })?;
        let functions = validate.then(|| debug_utils::Instance::new(&loader, &raw));
        let mut instance = Self { raw, messenger: None, messages: Box::default(), loader };
        if let Some(functions) = functions {
            use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(keep_message))
                .user_data(std::ptr::from_ref(&*instance.messages).cast_mut().cast());
            let messenger = unsafe { functions.create_debug_utils_messenger(&info, None) }?;
            instance.messenger = Some((functions, messenger));
        }
        Ok(instance)
    }

    /// The first device of the fastest kind, and its queue family for draws and dispatches.
    pub fn best_device(&self) -> Result<(vk::PhysicalDevice, u32)> {
        use vk::PhysicalDeviceType as Kind;
        const KINDS: [Kind; 5] =
            [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU, Kind::CPU, Kind::OTHER];
        let devices = unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default();
        let usable = devices.into_iter().filter_map(|device| {
            let properties = unsafe { self.raw.get_physical_device_properties(device) };
            let families = unsafe { self.raw.get_physical_device_queue_family_properties(device) };
            let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = families.iter().position(|family| family.queue_flags.contains(wanted))?;
            let rank = KINDS.iter().position(|&kind| kind == properties.device_type)?;
            (properties.api_version >= vk::API_VERSION_1_1)
                .then_some((rank, (device, family as u32)))
        });
        let best = usable.min_by_key(|&(rank, _)| rank).map(|(_, found)| found);
        best.ok_or_else(|| Error::NoDevice("no device has Vulkan 1.1".to_owned()))
    }

    pub fn validates(&self) -> bool {
        self.messenger.is_some()
    }

    /// Whether the validation layer, if it is on, knows an extension.
    pub fn can_validate(&self, extension: &CStr) -> bool {
        let recent = RECENT_EXTENSIONS.iter().find(|(name, _)| *name == extension);
        let Some(&(_, revision)) = recent.filter(|_| self.validates()) else { return true };
        let layers = unsafe { self.loader.enumerate_instance_layer_properties() };
        layers.unwrap_or_default().iter().any(|layer| {
            layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER) && layer.spec_version >= revision
        })
    }

    /// Fails with what the validation layer has said since the last call.
    pub fn check_messages(&self) -> Result<()> {
        let messages =
            std::mem::take(&mut *self.messages.lock().unwrap_or_else(PoisonError::into_inner));
        if messages.is_empty() { Ok(()) } else { Err(Error::Refused(messages.join("; "))) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe {
            if let Some((functions, messenger)) = &self.messenger {
                functions.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
