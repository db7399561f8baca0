//! The picture in the README is what its job draws.

use std::path::Path;

use shadelift_run::{Contents, Device, DeviceOptions, Job, Via, job::Source};

#[test]
#[ignore = "needs a Vulkan driver and the validation layer"]
fn the_knot_looks_like_its_picture() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let job = Job::read(&examples.join("knot.json")).unwrap();
    let options = DeviceOptions { validate: true, ..DeviceOptions::default() };
    let outcome = Device::open(Via::Vulkan, options).unwrap().run(&job).unwrap();
    let files =
        [Source::Bytes(outcome.picture(&job, "picture").unwrap()), Source::Path("knot.png".into())];
    let [drawn, published] = files.map(|file| {
        let mut contents = Contents::default();
        contents.png = Some(file);
        contents.load("picture", &examples).unwrap()
    });
    assert_eq!(drawn.len(), published.len());
    // Devices differ a little in rounding and derivatives, which shows only along edges.
    let far = drawn
        .iter()
        .zip(&published)
        .filter(|(drawn, published)| drawn.abs_diff(**published) > 8)
        .count();
    assert!(far < drawn.len() / 500, "{far} channels differ");
}
