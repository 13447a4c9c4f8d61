//! JSON, straight into and out of the heap, with every digit kept.

mod read;
mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

pub use read::JsonError;

use crate::Data;

/// JSON that is carried as its text, so that no number in it is rounded on the way. With serde it stays JSON.
#[derive(Clone, PartialEq, Eq, derive_more::Display, derive_more::Debug)]
#[display("{}", _0.as_str())]
#[debug("{self}")]
pub struct JsonText(String);

impl JsonText {
    pub fn parse(text: impl Into<String>) -> Result<Self, JsonError> {
        let text = text.into();
        read::validate(&text)?;
        Ok(Self(text))
    }

    /// For text that one of our own writers made.
    pub(crate) fn written(text: String) -> Self {
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_data(&self) -> Result<Data, JsonError> {
        Data::from_json(&self.0)
    }

    /// With the keys of every object in one order.
    pub fn sorted(&self) -> Self {
        self.to_data().map_or_else(|_| self.clone(), |data| data.sorted().to_json())
    }

    /// For JSON that decides something. Readers differ on which value of a repeated key counts, so one is an error.
    pub fn to_data_without_repeated_keys(&self) -> Result<Data, JsonError> {
        let (data, mut json) = (self.to_data()?, jiter::Jiter::new(self.0.as_bytes()));
        match json.peek().and_then(|next| read::repeated_key(&mut json, next)) {
            Ok(None) => Ok(data),
            Ok(Some(key)) => {
                Err(JsonError::at(&self.0, json.current_index(), format!("the key {key:?} is given twice")))
            }
            Err(error) => Err(JsonError::from_jiter(&self.0, error)),
        }
    }
}

impl Serialize for JsonText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::<str>::from(Box::<RawValue>::deserialize(deserializer)?).into()))
    }
}
