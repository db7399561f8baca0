pub mod random;
pub mod tools;
