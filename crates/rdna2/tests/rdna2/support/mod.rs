pub mod devices;
pub mod half;
pub mod interpret;
pub mod machine;
pub mod random;
pub mod tools;
