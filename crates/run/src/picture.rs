//! Textures from and to PNG.

use shadelift::reflection::{Format, Scalar};
use shadelift_ir::interpret::{Image, codec};

use crate::job::zeros;
use crate::{Error, Mismatch, Result};

const CHANNELS: usize = 4;

/// The pixels of a PNG file, as 8-bit RGBA.
pub(crate) fn decode(name: &str, file: Vec<u8>) -> Result<Vec<u8>> {
    let damaged = |error| Error::Job(format!("the PNG of `{name}`: {error}"));
    let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
    decoder.set_transformations(
        png::Transformations::normalize_to_color8() | png::Transformations::ALPHA,
    );
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut pixels = zeros(name, reader.output_buffer_size().unwrap_or(usize::MAX))?;
    if reader.next_frame(&mut pixels).map_err(damaged)?.color_type == png::ColorType::GrayscaleAlpha
    {
        return Ok(pixels
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[gray, alpha]| [gray, gray, gray, alpha])
            .collect());
    }
    Ok(pixels)
}

/// The bytes that [`decode`] gives.
pub(crate) fn size(file: Vec<u8>) -> Option<usize> {
    let (width, height) =
        png::Decoder::new(std::io::Cursor::new(file)).read_header_info().ok()?.size();
    (width as usize).checked_mul(height as usize)?.checked_mul(CHANNELS)
}

fn encode(
    image: &Image,
    pixel: impl Fn(std::ops::Range<usize>) -> [u8; CHANNELS],
) -> Option<Vec<u8>> {
    let ([width, height, _], bytes) = (image.size, image.format.layout().bytes() as usize);
    let bytes = bytes * image.samples as usize;
    let texels =
        (0..width as usize * height as usize).map(|texel| texel * bytes..(texel + 1) * bytes);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().ok()?;
    writer.write_image_data(&texels.flat_map(pixel).collect::<Vec<_>>()).ok()?;
    writer.finish().ok()?;
    Some(file)
}

/// The first level and layer, clamped to 8 bits. Samples of floats are averaged.
pub(crate) fn of_texture(image: &Image, bytes: &[u8]) -> Option<Vec<u8>> {
    let layout = image.format.layout();
    let shown = match (image.format, layout.scalar()) {
        (Format::Rgba8UnormSrgb | Format::Bgra8UnormSrgb, _) => Format::Rgba8UnormSrgb,
        (_, Scalar::Float) => Format::Rgba8Unorm,
        _ => Format::Rgba8Uint,
    };
    encode(image, |texel| {
        let mut pixel = [0; CHANNELS];
        let samples = bytes[texel].chunks(layout.bytes() as usize);
        let samples: Vec<_> = samples.map(|sample| codec::decode(layout, sample)).collect();
        let mean = |channel: usize| {
            let sum: f32 = samples.iter().map(|sample| f32::from_bits(sample[channel])).sum();
            (sum / samples.len() as f32).to_bits()
        };
        let is_integer = shown == Format::Rgba8Uint;
        let channels = if is_integer { samples[0] } else { std::array::from_fn(mean) };
        codec::encode(shown.layout(), channels, &mut pixel);
        if is_integer {
            pixel[CHANNELS - 1] = u8::MAX;
        }
        pixel
    })
}

/// Red where a texel is in a wrong word, and black elsewhere.
pub(crate) fn of_mismatch(image: &Image, mismatch: &Mismatch) -> Option<Vec<u8>> {
    encode(image, |texel| {
        let is_wrong = |byte: usize| {
            mismatch.differences.binary_search_by_key(&(byte / 4), |&(word, ..)| word).is_ok()
        };
        [if texel.into_iter().any(is_wrong) { u8::MAX } else { 0 }, 0, 0, u8::MAX]
    })
}
