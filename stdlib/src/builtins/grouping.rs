//! Functions that gather records: by a key, without repeats, or into one dict.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::call::Call;
use super::collections::KEY;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Fault, Growth, Heap, Observer, Result, Value, limits};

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
                  A field with dots, such as `\"CustomerRef.name\"`, is a path. Items without the field go under None.",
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
];

/// `add` gives what a key holds after one more item.
#[inline]
fn gather(call: &mut Call<'_>, add: impl Fn(&mut Heap, Option<Value>, Value) -> Result<Value>) -> Result<Value> {
    let items = call.items(0)?;
    let keys = call.keys(2, items)?;
    if keys.is_some() == call.given(1).is_some() {
        return Err(Fault::mistake(format!("{}() takes either a field's name or key=.", call.builtin.name())));
    }
    let field = if keys.is_some() { Value::EMPTY_TEXT } else { call.text(1)? };
    let (heap, observer) = (&mut *call.heap, &mut call.context.observer);
    let path = path_of(heap, field)?;
    let count = heap.items(items).len();
    heap.reserve(count * 6 * size_of::<Value>())?;
    let (dict, mut last_place) = (heap.dict(), 0);
    for position in 0..count {
        let item = heap.item(items, position).unwrap_or(Value::NONE);
        let key = match keys.and_then(|keys| heap.item(keys, position)) {
            Some(key) => key,
            // Records mostly have a field at the same place.
            None if item.is_dict()
                && field.is_short_text()
                && heap.keys_of(item).get(last_place).is_some_and(|key| key.is_identical(field)) =>
            {
                observer.field_present();
                heap.item(item, last_place).unwrap_or(Value::NONE).tainted_by(field)
            }
            None => read_field(heap, observer, item, field, &path, &mut last_place)?,
        };
        let place = heap.position_of(dict, key)?.unwrap_or(usize::MAX);
        let held = add(heap, heap.items(dict).get(place).copied(), item)?;
        heap.store(dict, place, key, held, Growth::AsTable)?;
    }
    Ok(dict)
}

/// The names between the dots of a field, or nothing if it has no dot.
fn path_of(heap: &mut Heap, field: Value) -> Result<Vec<Value>> {
    if !heap.bytes(&field).contains(&b'.') {
        return Ok(Vec::new());
    }
    heap.meter.charge_text(field.text_bytes())?;
    let written = heap.str(&field).to_owned();
    // A value is never nested deeper than this, so the rest of the path need not be split.
    let names = written.splitn(limits::VALUE_DEPTH, '.');
    names.map(|name| heap.text(name).map(|name| name.tainted_by(field))).collect()
}

/// A key with dots in its own name comes before the path.
#[inline(never)]
fn read_field(
    heap: &Heap,
    observer: &mut Observer,
    item: Value,
    field: Value,
    path: &[Value],
    place: &mut usize,
) -> Result<Value> {
    if item.is_dict()
        && let Some(position) = heap.position_of(item, field)?
    {
        *place = position;
        observer.field_present();
        return Ok(heap.item(item, position).unwrap_or(Value::NONE).tainted_by(field));
    }
    let (mut value, mut is_present) = (item, false);
    for name in if path.is_empty() { std::slice::from_ref(&field) } else { path } {
        is_present = value.is_dict() && heap.lookup_name(value, heap.str(name)).is_some();
        if value.is_dict() && !is_present {
            observer.field_missing(heap, value, *name);
        }
        value = heap.field(value, *name)?;
    }
    if is_present {
        observer.field_present();
    }
    Ok(value)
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
