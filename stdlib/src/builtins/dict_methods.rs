//! The methods of a dict.

use super::collections::tuples;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::value::tag;
use crate::{Growth, Heap, Result, Value};

const DICT: Param = Param::receiver(Type::Dict);
const LOOKUP: &[Param] =
    &[DICT, Param::positional("key", Type::Any), Param::positional("default", Type::Any).optional()];

const fn signature(name: &'static str, params: &'static [Param], returns: Type, doc: &'static str) -> Signature {
    Signature { name, group: Group::DictMethods, params, returns, doc }
}

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: signature("get", LOOKUP, Type::Any, "The value under a key, or else the default, or else None."),
        flow: Flow::Get,
        example: r#"{"DE": 0.19}.get("CH", 0) == 0"#,
        run: |call| {
            let (dict, key, default) = (call.dict(0)?, call.any(1), call.given(2).unwrap_or(Value::NONE));
            Ok(call.heap.lookup(dict, key)?.unwrap_or_else(|| call.heap.default_for(dict, key, default)))
        },
    },
    Builtin {
        signature: signature("setdefault", LOOKUP, Type::Any, "As `get`, but a missing key is added with the default."),
        flow: Flow::SetDefault,
        example: "deals = {}\ndeals.setdefault(\"north\", []).append(90)\ndeals == {\"north\": [90]}",
        run: |call| {
            let default = call.given(2).unwrap_or(Value::NONE);
            call.heap.set_default(call.dict(0)?, call.any(1), |_| default)
        },
    },
    Builtin {
        signature: signature(
            "keys",
            &[DICT],
            Type::List,
            "A new list of the keys, in the order in which they were added.",
        ),
        flow: Flow::Keys,
        example: r#"{"net": 80, "tax": 20}.keys() == ["net", "tax"]"#,
        run: |call| call.heap.to_list(call.dict(0)?),
    },
    Builtin {
        signature: signature("values", &[DICT], Type::List, "A new list of the values."),
        flow: Flow::Values,
        example: r#"{"net": 80, "tax": 20}.values() == [80, 20]"#,
        run: |call| call.heap.values(call.dict(0)?),
    },
    Builtin {
        signature: signature("items", &[DICT], Type::List, "A new list of (key, value) tuples."),
        flow: Flow::Entries,
        example: r#"{"net": 80}.items() == [("net", 80)]"#,
        run: |call| {
            let dict = call.dict(0)?;
            let keys = call.heap.to_list(dict)?;
            tuples(call, &[keys, dict])
        },
    },
];

impl Heap {
    /// A new list of a dict's values, or of the items of a list or a tuple.
    pub fn values(&mut self, container: Value) -> Result<Value> {
        self.build_sequence(tag::LIST, self.items(container).len(), |heap, values| {
            values.extend(heap.read_items(container))
        })
    }

    /// What `dict.get(key, default)` gives for a key that the dict lacks.
    #[inline(always)]
    pub fn default_for(&self, dict: Value, key: Value, default: Value) -> Value {
        default.tainted_if(self.item_taint(dict) || self.taint_of(key))
    }

    /// `dict.setdefault(key, default)`. The default is made only for a key that the dict lacks.
    #[inline(always)]
    pub fn set_default(&mut self, dict: Value, key: Value, default: impl FnOnce(&mut Self) -> Value) -> Result<Value> {
        if let Some(held) = self.lookup(dict, key)? {
            return Ok(held);
        }
        let default = default(self);
        self.store(dict, usize::MAX, key, default, Growth::AsTable)?;
        Ok(default.tainted_if(self.item_taint(dict)))
    }
}
