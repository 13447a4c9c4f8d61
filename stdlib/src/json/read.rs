//! JSON text to values. Objects with the same keys share one layout.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use jiter::{Jiter, JiterError, JiterErrorType, Peek};

use crate::{Fault, Heap, Number, Value, limits};

const RECENT_TEXTS: usize = 4_096;

#[derive(Clone, Debug, thiserror::Error)]
pub enum JsonError {
    /// `offset` counts bytes; lines and columns count from 1.
    #[error("{cause} (line {line}, column {column})")]
    Invalid { cause: String, offset: usize, line: usize, column: usize },
    #[error(transparent)]
    Limit(#[from] Fault),
}

impl JsonError {
    pub(super) fn at(text: &str, offset: usize, cause: impl ToString) -> Self {
        let offset = text.floor_char_boundary(offset);
        let before = &text[..offset];
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        Self::Invalid { cause: cause.to_string(), offset, line: before.matches('\n').count() + 1, column }
    }

    pub(super) fn from_jiter(text: &str, error: JiterError) -> Self {
        match error.error_type {
            JiterErrorType::JsonError(cause) => Self::at(text, error.index, cause),
            JiterErrorType::WrongType { .. } => Self::at(text, error.index, "expected value"),
        }
    }
}

pub(super) fn validate(text: &str) -> Result<(), JsonError> {
    let mut json = Jiter::new(text.as_bytes());
    json.next_skip().and_then(|()| json.finish()).map_err(|error| JsonError::from_jiter(text, error))
}

/// The first key that an object has twice. The next value of `json` must not nest deeper than a value may.
pub(super) fn repeated_key(json: &mut Jiter<'_>, next: Peek) -> Result<Option<String>, JiterError> {
    if next == Peek::Object {
        let (mut seen, mut key) = (std::collections::BTreeSet::new(), json.known_object()?.map(String::from));
        while let Some(name) = key {
            let next = json.peek()?;
            if let repeated @ Some(_) = seen.replace(name).or(repeated_key(json, next)?) {
                return Ok(repeated);
            }
            key = json.next_key()?.map(String::from);
        }
    } else if next == Peek::Array {
        let mut item = json.known_array()?;
        while let Some(next) = item {
            if let repeated @ Some(_) = repeated_key(json, next)? {
                return Ok(repeated);
            }
            item = json.array_step()?;
        }
    } else {
        json.known_skip(next)?;
    }
    Ok(None)
}

impl Heap {
    /// Reading is not charged as operations: how much may be read is a limit of its own.
    pub fn read_json(&mut self, text: &str) -> Result<Value, JsonError> {
        // Records with short names and values take about this many bytes each.
        self.expect_objects(text.len() / 32);
        let json = Jiter::new(text.as_bytes());
        let recent_texts = vec![Value::NONE; (text.len() / 256).min(RECENT_TEXTS).next_power_of_two()];
        let mut reader = Reader {
            heap: self,
            json,
            keys: Vec::new(),
            values: Vec::new(),
            long_keys: HashMap::default(),
            recent_texts,
        };
        reader.document().map_err(|stop| match *stop {
            Stop::Syntax(error) => JsonError::from_jiter(text, error),
            Stop::Refused(cause) => JsonError::at(text, reader.json.current_index(), cause),
            Stop::Limit(fault) => JsonError::Limit(fault),
        })
    }
}

enum Stop {
    Syntax(JiterError),
    Refused(String),
    Limit(Fault),
}

impl From<JiterError> for Box<Stop> {
    #[cold]
    fn from(error: JiterError) -> Self {
        Box::new(Stop::Syntax(error))
    }
}

impl From<Fault> for Box<Stop> {
    #[cold]
    fn from(fault: Fault) -> Self {
        Box::new(Stop::Limit(fault))
    }
}

struct Reader<'a> {
    heap: &'a mut Heap,
    json: Jiter<'a>,
    /// The keys and values of every container that is still open.
    keys: Vec<Value>,
    values: Vec<Value>,
    long_keys: HashMap<Box<[u8]>, Value>,
    /// By hash, so that a name which many records repeat is stored once.
    recent_texts: Vec<Value>,
}

impl Reader<'_> {
    fn document(&mut self) -> Result<Value, Box<Stop>> {
        let peek = self.json.peek()?;
        let value = self.value(peek, 0)?;
        self.json.finish()?;
        Ok(value)
    }

    #[inline(always)]
    fn value(&mut self, peek: Peek, depth: usize) -> Result<Value, Box<Stop>> {
        Ok(match peek {
            Peek::String => self.text()?,
            Peek::Array | Peek::Object if depth >= limits::VALUE_DEPTH => {
                return Err(Stop::Refused(format!("nested more than {} deep", limits::VALUE_DEPTH)).into());
            }
            Peek::Array => self.array(depth + 1)?,
            Peek::Object => self.object(depth + 1)?,
            Peek::Null => self.json.known_null().map(|()| Value::NONE)?,
            Peek::True | Peek::False => Value::bool(self.json.known_bool(peek)?),
            _ => match Number::parse(self.json.known_number_bytes(peek)?) {
                Ok(number) => Value::number(number),
                Err(_) => return Err(Stop::Refused("a number has more than 28 digits before its point".into()).into()),
            },
        })
    }

    #[inline(always)]
    fn text(&mut self) -> Result<Value, Box<Stop>> {
        let bytes = self.json.known_str()?.as_bytes();
        if let Some(short) = Value::short_text(bytes) {
            return Ok(short);
        }
        let slot = FixedState::default().hash_one(bytes) as usize & (self.recent_texts.len() - 1);
        let recent = &mut self.recent_texts[slot];
        if !recent.is_text() || recent.text_bytes() != bytes.len() || self.heap.bytes(recent) != bytes {
            *recent = self.heap.text_from_utf8(bytes)?;
        }
        Ok(*recent)
    }

    fn array(&mut self, depth: usize) -> Result<Value, Box<Stop>> {
        let start = self.values.len();
        let mut next = self.json.known_array()?;
        while let Some(peek) = next {
            let item = self.value(peek, depth)?;
            self.values.push(item);
            self.heap.make_room_for_list(self.values.len() - start)?;
            next = self.json.array_step()?;
        }
        let list = self.heap.list(&self.values[start..]);
        self.values.truncate(start);
        Ok(list)
    }

    fn object(&mut self, depth: usize) -> Result<Value, Box<Stop>> {
        let (first_key, first_value) = (self.keys.len(), self.values.len());
        let mut next = self.json.next_object()?;
        while let Some(bytes) = next.map(str::as_bytes) {
            let key = match Value::short_text(bytes).or_else(|| self.long_keys.get(bytes).copied()) {
                Some(key) => key,
                None => *self.long_keys.entry(bytes.into()).or_insert(self.heap.frozen_text(bytes)?),
            };
            self.keys.push(key);
            let peek = self.json.peek()?;
            let value = self.value(peek, depth)?;
            self.values.push(value);
            next = self.json.next_key()?;
        }
        self.heap.reserve(0)?;
        let record = self.heap.record_from(&self.keys[first_key..], &self.values[first_value..])?;
        self.keys.truncate(first_key);
        self.values.truncate(first_value);
        Ok(record)
    }
}
