//! Keeps `docs/job.schema.json` equal to what the job's types read. `UPDATE_SCHEMA=1 cargo test` rewrites it.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;

pub(super) type Any = serde_json::Value;
/// Translation options, which the library's manual describes.
pub(super) type Object = serde_json::Map<String, Any>;

/// The names of an enumeration of another crate.
pub(super) struct Names<T>(PhantomData<T>);

impl<T: DeserializeOwned> JsonSchema for Names<T> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().rsplit("::").next().unwrap().into()
    }

    /// Serde lists them all when it refuses another.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let refusal = serde_json::from_value::<T>("?".into()).err().unwrap().to_string();
        let names: Vec<_> = refusal.split('`').skip(3).step_by(2).collect();
        assert!(
            names.len() > 1
                && names.iter().all(|&name| serde_json::from_value::<T>(name.into()).is_ok())
        );
        json_schema!({"type": "string", "enum": names})
    }
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/job.schema.json");
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(super::Job)).unwrap() + "\n";
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(path, &schema).unwrap();
    }
    let published: Any = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let is_current = published == serde_json::from_str::<Any>(&schema).unwrap();
    assert!(is_current, "docs/job.schema.json is out of date: run this test with UPDATE_SCHEMA=1");
}
