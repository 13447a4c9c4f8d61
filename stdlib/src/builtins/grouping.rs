//! Functions that gather records: by a key, without repeats, into one dict, or out of a reply.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::call::Call;
use super::collections::KEY;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Fault, Growth, Heap, Result, Value};

const BY_KEY: &[Param] = &[Param::new("items", Type::Items), Param::new("field", Type::Text).optional(), KEY];

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "unique",
            group: Group::Collections,
            params: &[Param::new("items", Type::Items)],
            returns: Type::List,
            doc: "The items without repeats, each where it first stood. It takes records too.",
        },
        flow: Flow::Items,
        example: r#"unique(["EU", "US", "EU"]) == ["EU", "US"]"#,
        run: unique,
    },
    Builtin {
        signature: Signature {
            name: "group_by",
            group: Group::Collections,
            params: BY_KEY,
            returns: Type::Dict,
            doc: "A dict from each value of a field, or of `key=`, to the list of items that have it. \
                  Items without the field go under None.",
        },
        flow: Flow::GroupBy,
        example: "group_by([7, 12, 9], key=lambda n: n > 10) == {False: [7, 9], True: [12]}",
        run: |call| {
            gather(call, |heap, group, item| match group {
                Some(group) => heap.push(group, item).map(|()| group),
                None => Ok(heap.list([item])),
            })
        },
    },
    Builtin {
        signature: Signature {
            name: "index_by",
            group: Group::Collections,
            params: BY_KEY,
            returns: Type::Dict,
            doc: "As `group_by`, but each key has one item: the last.",
        },
        flow: Flow::IndexBy,
        example: r#"index_by([{"Sku": "A-1", "Qty": 4}], "Sku")["A-1"].Qty == 4"#,
        run: |call| gather(call, |_, _, item| Ok(item)),
    },
    Builtin {
        signature: Signature {
            name: "count_by",
            group: Group::Collections,
            params: BY_KEY,
            returns: Type::Dict,
            doc: "As `group_by`, but each key has the number of its items.",
        },
        flow: Flow::CountBy,
        example: r#"count_by([{"Stage": "won"}, {"Stage": "won"}], "Stage") == {"won": 2}"#,
        run: |call| gather(call, |_, count, _| Ok(Value::int(count.and_then(Value::as_int).unwrap_or(0) + 1))),
    },
    Builtin {
        signature: Signature {
            name: "merge",
            group: Group::Collections,
            params: &[Param::repeated("dicts", Type::Dict)],
            returns: Type::Dict,
            doc: "A new dict with the keys of every argument. Where they share one, the last value is kept.",
        },
        flow: Flow::Merge,
        example: r#"merge({"terms": 30, "tier": "B"}, {"tier": "A"}) == {"terms": 30, "tier": "A"}"#,
        run: merge,
    },
    Builtin {
        signature: Signature {
            name: "extract_rows",
            group: Group::Collections,
            params: &[Param::new("response", Type::Any)],
            returns: Type::List,
            doc: "The rows of a connector's reply: the list itself, or the longest list in a dict or in its nested \
                  dicts. A row that is one record under one key is unwrapped. No list gives no rows; text stops the run.",
        },
        flow: Flow::Rows,
        example: r#"extract_rows({"page": 1, "deals": [{"deal": {"id": 4}}]}) == [{"id": 4}]"#,
        run: extract_rows,
    },
];

/// `add` gives what a key holds after one more item.
#[inline]
fn gather(call: &mut Call<'_>, add: impl Fn(&mut Heap, Option<Value>, Value) -> Result<Value>) -> Result<Value> {
    let items = call.items(0)?;
    let keys = call.keys(2, items)?;
    if keys.is_some() == call.given(1).is_some() {
        return Err(Fault::mistake(format!("{}() takes either a field's name or key=.", call.builtin.name())));
    }
    let field = if keys.is_some() { Value::UNSET } else { call.text(1)? };
    let heap = &mut *call.heap;
    let count = heap.items(items).len();
    heap.reserve(count * 6 * size_of::<Value>())?;
    let dict = heap.dict();
    for position in 0..count {
        let item = heap.item(items, position).unwrap_or(Value::NONE);
        let key = keys.and_then(|keys| heap.item(keys, position)).map_or_else(|| heap.field(item, field), Ok)?;
        let place = heap.position_of(dict, key)?.unwrap_or(usize::MAX);
        let held = add(heap, heap.items(dict).get(place).copied(), item)?;
        heap.store(dict, place, key, held, Growth::AsTable)?;
    }
    Ok(dict)
}

fn merge(call: &mut Call<'_>) -> Result<Value> {
    let first = call.dict(0)?;
    let values: smallvec::SmallVec<[Value; 16]> = call.heap.read_items(first).collect();
    call.heap.meter.charge_items(values.len())?;
    let merged = call.heap.dict_like(first, &values)?;
    call.heap.taint_keys_if(merged, call.heap.key_taint(first));
    for slot in 1..call.arguments.len() {
        let source = call.dict(slot)?;
        let heap = &mut *call.heap;
        let growth = if heap.shares_keys(source) { Growth::AsRecord } else { Growth::AsTable };
        heap.meter.charge_items(heap.items(source).len())?;
        heap.reserve(heap.items(source).len() * 3 * size_of::<Value>())?;
        for (key, value) in heap.read_entries(source).collect::<smallvec::SmallVec<[_; 8]>>() {
            heap.insert(merged, key, value, growth)?;
        }
    }
    Ok(merged)
}

fn unique(call: &mut Call<'_>) -> Result<Value> {
    let items = call.items(0)?;
    let (heap, state) = (&*call.heap, RandomState::default());
    let mut seen = HashTable::<(u64, Value)>::new();
    let mut kept = Vec::new();
    for item in heap.read_items(items) {
        let hash = digest(heap, &state, item, 0)?;
        let mut repeated = false;
        for (_, earlier) in seen.iter_hash(hash).filter(|(known, _)| *known == hash) {
            repeated = heap.equals(*earlier, item)?;
            if repeated {
                break;
            }
        }
        if !repeated {
            seen.insert_unique(hash, (hash, item), |(hash, _)| *hash);
            kept.push(item);
        }
    }
    call.heap.list_from(kept)
}

/// The same for equal values. Amounts of different currencies differ, so they are never compared.
#[inline(always)]
fn digest(heap: &Heap, state: &RandomState, value: Value, depth: usize) -> Result<u64> {
    if value.is_short_text() { Ok(state.hash_one(value.words())) } else { digest_in_general(heap, state, value, depth) }
}

fn digest_in_general(heap: &Heap, state: &RandomState, value: Value, depth: usize) -> Result<u64> {
    if value.is_text() {
        heap.meter.charge_text(value.text_bytes())?;
        return Ok(state.hash_one(heap.bytes(&value)));
    }
    if !value.is_object() {
        return Ok(state.hash_one(value.as_amount()));
    }
    let mut hasher = state.build_hasher();
    let mut unordered = 0u64;
    for (position, item) in heap.descend(value, depth)?.iter().enumerate() {
        let item = digest(heap, state, *item, depth + 1)?;
        if value.is_dict() {
            let key = digest(heap, state, heap.keys_of(value)[position], depth + 1)?;
            unordered = unordered.wrapping_add(state.hash_one((key, item)));
        } else {
            item.hash(&mut hasher);
        }
    }
    (value.tag(), unordered).hash(&mut hasher);
    Ok(hasher.finish())
}

fn extract_rows(call: &mut Call<'_>) -> Result<Value> {
    let (heap, response) = (&*call.heap, call.any(0));
    let list = match response {
        _ if response.is_sequence() => Some(response),
        _ if response.is_dict() => longest_list(heap, response, 0)?,
        _ if response.is_none() => None,
        _ => {
            return Err(Fault::mistake(format!("extract_rows() cannot find rows in {}.", heap.describe(response)))
                .with_help("The reply is not data. Log it to see what the connector said."));
        }
    };
    let unwrapped = |row: Value| {
        let only = (row.is_dict() && heap.items(row).len() == 1).then(|| heap.item(row, 0)).flatten();
        only.filter(|inner| inner.is_dict()).unwrap_or(row)
    };
    let rows = list.into_iter().flat_map(|list| heap.read_items(list)).map(unwrapped).collect();
    call.heap.list_from(rows)
}

/// The first of the longest, from the dict's own lists if it has any.
fn longest_list(heap: &Heap, dict: Value, depth: usize) -> Result<Option<Value>> {
    heap.descend(dict, depth)?;
    let mut lists: Vec<Value> = heap.read_items(dict).filter(|value| value.is_sequence()).collect();
    if lists.is_empty() {
        for inner in heap.read_items(dict).filter(|value| value.is_dict()) {
            lists.extend(longest_list(heap, inner, depth + 1)?);
        }
    }
    Ok(lists.into_iter().rev().max_by_key(|list| heap.items(*list).len()))
}
