//! Shaders in the IR's text form, and their WGSL as naga has validated it.

#[path = "../../../wgsl/examples/naga/validate.rs"]
mod naga;

use shadelift::{Code, Host, Options, Result, Translation};

pub const COMPUTE: &str = r#"shadelift-ir 1
shader {"stage":"compute","modes":{"workgroup_size":[4,1,1]}}
"#;
pub const VERTEX: &str = "shadelift-ir 1\nshader {\"stage\":\"vertex\"}\n";
pub const PIXEL: &str = "shadelift-ir 1\nshader {\"stage\":\"pixel\"}\n";

pub fn options(json: &str) -> Options {
    serde_json::from_str(json).unwrap()
}

pub fn translate(parts: &[&str], host: &Host, json: &str) -> Result<Translation> {
    shadelift::translate(parts.concat().as_bytes(), host, &options(json))
}

pub fn validated(translation: &Translation) -> &str {
    let Code::Wgsl(code) = &translation.code else { panic!("this is not WGSL") };
    naga::validate(code).unwrap_or_else(|message| panic!("{message}"));
    code
}

pub fn wgsl(parts: &[&str]) -> String {
    validated(&translate(parts, &Host::wgpu(), "{}").unwrap()).to_owned()
}

#[track_caller]
pub fn assert_has(code: &str, wanted: &str) {
    assert!(code.contains(wanted), "`{wanted}` is not in:\n{code}");
}

/// The line that declares a varying. `rest` holds its other fields.
pub fn varying(direction: &str, name: &str, [location, component]: [u32; 2], rest: &str) -> String {
    let slot = format!(r#"{{"location":{{"location":{location},"component":{component}}}}}"#);
    format!(
        "varying {{\"direction\":\"{direction}\",\"name\":\"{name}\",\"slot\":{slot},{rest}}}\n"
    )
}
