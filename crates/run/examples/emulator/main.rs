//! A small emulator: it follows a command stream, resolves each draw's RDNA2 programs against guest
//! memory, caches their translations by key, and renders three textured cubes.
//!
//! `cargo run -p shadelift-run --features webgpu --example emulator -- scene.png`
//!
//! It needs only the `shadelift` crate and wgpu. [`shaders`] and [`renderer`] are the parts to copy.

mod game;
mod guest;
mod renderer;
mod shaders;

use guest::{CommandProcessor, Memory, PIXEL, VERTEX};
use renderer::Renderer;
use shadelift::Host;
use shadelift::options::Api;
use shaders::Shaders;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SIZE: [u32; 2] = [512, 256];

fn render(shaders: &mut Shaders, memory: &Memory, mut stream: &[u32]) -> Result<Vec<u8>> {
    let (mut processor, mut renderer) = (CommandProcessor::default(), Renderer::open()?);
    let mut resolutions: [_; 2] = Default::default();
    while let Some(vertices) = processor.next_draw(&mut stream) {
        let [vertex, pixel] = [(0, VERTEX), (1, PIXEL)].map(|(index, registers)| {
            let (state, user_sgprs) =
                (processor.program(registers), processor.user_sgprs(registers));
            shaders.for_draw(&state, &user_sgprs, memory, &mut resolutions[index])
        });
        renderer.draw(&[vertex?, pixel?], &resolutions, memory, vertices)?;
    }
    renderer.finish()
}

/// Renders the frame twice. The second run starts from the keys that the first has saved.
fn play() -> Result<Vec<u8>> {
    let (memory, stream) = game::frame();
    let [mut first, mut second] = [(); 2].map(|()| Shaders::new(Host::minimal(Api::WebGpu)));
    let picture = render(&mut first, &memory, &stream)?;
    let [programs, translations] = first.counts();
    println!("{programs} programs analysed, {translations} translations emitted");

    second.restore(&first.save()?, &memory)?;
    assert_eq!(second.counts(), first.counts());
    assert!(render(&mut second, &memory, &stream)? == picture);
    assert_eq!(second.counts(), first.counts(), "the saved keys serve every draw");
    Ok(picture)
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a PNG file to write")?;
    let picture = play()?;
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&picture)?)
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn each_cube_has_its_own_colour() {
    let picture = play().unwrap();
    // The tops are in full light, and each cube keeps to its third of the picture.
    let colours = [[0xff, 0x80, 0x20, 0xff], [0x20, 0x80, 0xff, 0xff], [0x20, 0xc0, 0x40, 0xff]];
    for (third, colour) in (0..).zip(colours) {
        let pixels = (0..).zip(picture.as_chunks::<4>().0).filter(|(_, pixel)| **pixel == colour);
        let thirds: Vec<u32> = pixels.map(|(index, _)| index % SIZE[0] * 3 / SIZE[0]).collect();
        assert!(thirds.len() > 500 && thirds.iter().all(|&it| it == third), "{colour:x?}");
    }
}
