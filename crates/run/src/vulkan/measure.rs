//! Timestamps around a job's work, and what the driver does with its pipeline.

use std::ffi::CStr;
use std::time::{Duration, Instant};

use ash::khr::pipeline_executable_properties;
use ash::vk;

use super::objects::Objects;
use super::{descriptors, pipeline};
use crate::plan::Plan;
use crate::{Error, Executable, Result};

/// Two timestamps for each round.
pub(super) struct Stopwatch {
    pool: vk::QueryPool,
    pub rounds: u32,
}

impl Stopwatch {
    pub fn new(objects: &mut Objects, rounds: u32) -> Result<Self> {
        if objects.vulkan.profile.limits.timestamp_compute_and_graphics == vk::FALSE {
            return Err(Error::Unsupported("timestamps".to_owned()));
        }
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(2 * rounds);
        let pool = unsafe { objects.device.create_query_pool(&info, None) };
        Ok(Self { pool: objects.keep(pool, ash::Device::destroy_query_pool)?, rounds })
    }

    /// Marks the time at which all earlier commands are done. A round has two marks in a row.
    pub fn mark(&self, device: &ash::Device, commands: vk::CommandBuffer, number: u32) {
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        unsafe {
            if number == 0 {
                device.cmd_reset_query_pool(commands, self.pool, 0, 2 * self.rounds);
            }
            device.cmd_write_timestamp(commands, stage, self.pool, number);
        }
    }

    pub fn read(&self, objects: &Objects, times: &mut [Duration]) -> Result<()> {
        let mut ticks = vec![0_u64; 2 * times.len()];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        unsafe { objects.device.get_query_pool_results(self.pool, 0, &mut ticks, flags) }?;
        let tick = f64::from(objects.vulkan.profile.limits.timestamp_period) * 1e-9;
        for (time, [start, end]) in times.iter_mut().zip(ticks.as_chunks().0) {
            *time = Duration::from_secs_f64(end.saturating_sub(*start) as f64 * tick);
        }
        Ok(())
    }
}

pub(super) fn build_time(objects: &mut Objects, plan: &Plan) -> Result<Duration> {
    let layout = descriptors::pipeline_layout(objects, &plan.main)?;
    let start = Instant::now();
    pipeline::create(objects, plan, &plan.main, layout, Default::default())?;
    Ok(start.elapsed())
}

pub(super) fn executables(objects: &mut Objects, plan: &Plan) -> Result<Vec<Executable>> {
    use vk::PipelineCreateFlags as Flags;
    if !objects.vulkan.profile.shows_executables {
        return Err(Error::Unsupported("VK_KHR_pipeline_executable_properties".to_owned()));
    }
    let layout = descriptors::pipeline_layout(objects, &plan.main)?;
    let flags = Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
    let pipeline = pipeline::create(objects, plan, &plan.main, layout, flags)?;
    let functions =
        pipeline_executable_properties::Device::new(&objects.vulkan.instance.raw, objects.device);
    let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
    let all = unsafe { functions.get_pipeline_executable_properties(&info) }?;
    let describe = |(index, properties): (u32, vk::PipelineExecutablePropertiesKHR)| {
        let info =
            vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        let statistics = unsafe { functions.get_pipeline_executable_statistics(&info) }?;
        let counts = statistics
            .iter()
            .filter(|it| it.format == vk::PipelineExecutableStatisticFormatKHR::UINT64)
            .map(|it| (text(it.name_as_c_str().ok()), unsafe { it.value.u64 }));
        Ok(Executable {
            name: text(properties.name_as_c_str().ok()),
            statistics: counts.collect(),
            listing: listing(&functions, &info)?,
        })
    };
    (0..).zip(all).map(describe).collect()
}

fn listing(
    functions: &pipeline_executable_properties::Device,
    info: &vk::PipelineExecutableInfoKHR,
) -> Result<String> {
    let mut forms = unsafe { functions.get_pipeline_executable_internal_representations(info) }?;
    let mut count = forms.len() as u32;
    let Some(last) = forms.last_mut() else { return Ok(String::new()) };
    let mut bytes = vec![0_u8; last.data_size];
    last.p_data = bytes.as_mut_ptr().cast();
    let fill = functions.fp().get_pipeline_executable_internal_representations_khr;
    unsafe { fill(functions.device(), info, &mut count, forms.as_mut_ptr()) }.result()?;
    Ok(text(CStr::from_bytes_until_nul(&bytes).ok()))
}

fn text(text: Option<&CStr>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}
