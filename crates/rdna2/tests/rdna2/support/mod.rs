pub mod half;
pub mod machine;
pub mod random;
pub mod tools;
