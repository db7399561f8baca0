//! The oldest and the newest naga that the output must pass.

macro_rules! validate_with {
    ($naga:ident, $code:ident) => {{
        use $naga::valid::{Capabilities, ValidationFlags, Validator};
        let blame = |message| format!("{}: {message}", stringify!($naga));
        let module = $naga::front::wgsl::parse_str($code)
            .map_err(|error| blame(error.emit_to_string($code)))?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        validator.validate(&module).map_err(|error| blame(error.emit_to_string($code)))?;
    }};
}

pub fn validate(code: &str) -> Result<(), String> {
    validate_with!(naga, code);
    validate_with!(naga29, code);
    Ok(())
}
