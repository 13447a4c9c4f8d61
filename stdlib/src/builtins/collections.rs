//! Functions that total, order and rearrange the items of a list.

use std::cmp::Ordering;

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::value::tag;
use crate::wording::counted;
use crate::{BinaryOp, Fault, Heap, Number, Result, Value, limits};

pub(super) const KEY: Param = Param::named("key", Type::Key);
pub(super) const REVERSE: Param = Param::named("reverse", Type::Bool);
const CANDIDATES: &[Param] = &[KEY, Param::named("default", Type::Any), Param::repeated("items", Type::Any)];

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "list",
            group: Group::Collections,
            params: &[Param::positional("items", Type::Items).optional()],
            returns: Type::List,
            doc: "A new list of the same items, a dict's keys or a text's characters.",
        },
        flow: Flow::Items,
        example: r#"list({"net": 1, "tax": 2}) == ["net", "tax"]"#,
        run: |call| call.heap.to_list(call.given(0).unwrap_or(Value::EMPTY_TEXT)),
    },
    Builtin {
        signature: Signature {
            name: "range",
            group: Group::Collections,
            params: &[
                Param::positional("start_or_stop", Type::Number),
                Param::positional("stop", Type::Number).optional(),
                Param::positional("step", Type::Number).optional(),
            ],
            returns: Type::List,
            doc: "A list of at most 100,000 whole numbers, up to but not including the stop.",
        },
        flow: Flow::Scalars,
        example: "range(30, 91, 30) == [30, 60, 90]",
        run: range,
    },
    Builtin {
        signature: Signature {
            name: "sum",
            group: Group::Collections,
            params: &[Param::positional("items", Type::Items), Param::new("start", Type::Any).optional()],
            returns: Type::Any,
            doc: "Adds numbers, or money of one currency, to the start, which is 0 unless given.",
        },
        flow: Flow::Sum,
        example: "sum([0.7, 0.1, 0.2]) == 1",
        run: sum,
    },
    Builtin {
        signature: Signature {
            name: "min",
            group: Group::Collections,
            params: CANDIDATES,
            returns: Type::Any,
            doc: "The least of one list's items or of several arguments; the first, if some are equal. \
                  An empty list gives the default, and without one stops the run.",
        },
        flow: Flow::Pick,
        example: r#"min(["2027-02-01", "2027-01-15"]) == "2027-01-15""#,
        run: |call| pick(call, Ordering::Less),
    },
    Builtin {
        signature: Signature {
            name: "max",
            group: Group::Collections,
            params: CANDIDATES,
            returns: Type::Any,
            doc: "The greatest, in the same way as `min`.",
        },
        flow: Flow::Pick,
        example: "max(3, -8, key=abs) == -8",
        run: |call| pick(call, Ordering::Greater),
    },
    Builtin {
        signature: Signature {
            name: "sorted",
            group: Group::Collections,
            params: &[Param::positional("items", Type::Items), KEY, REVERSE],
            returns: Type::List,
            doc: "A new list in order. Equal items keep their order, and tuples are ordered item by item.",
        },
        flow: Flow::Sorted,
        example: r#"sorted(["b2", "a1", "c1"], key=lambda code: code[1]) == ["a1", "c1", "b2"]"#,
        run: |call| {
            let items = call.items(0)?;
            let (sorted, tainted) = in_order(call, items)?;
            let list = call.heap.list_from(sorted)?;
            call.heap.taint_all_if(list, tainted || call.heap.item_taint(items));
            Ok(list)
        },
    },
    Builtin {
        signature: Signature {
            name: "enumerate",
            group: Group::Collections,
            params: &[Param::new("iterable", Type::Items), Param::new("start", Type::Number).optional()],
            returns: Type::List,
            doc: "A list of (number, item) tuples, counting from the start, which is 0 unless given.",
        },
        flow: Flow::Enumerate,
        example: r#"enumerate(["Q1", "Q2"], start=1) == [(1, "Q1"), (2, "Q2")]"#,
        run: enumerate,
    },
    Builtin {
        signature: Signature {
            name: "zip",
            group: Group::Collections,
            params: &[Param::named("strict", Type::Bool), Param::repeated("lists", Type::Items).optional()],
            returns: Type::List,
            doc: "A list of tuples with one item from each argument, as long as the shortest. \
                  With `strict=True`, unequal lengths stop the run.",
        },
        flow: Flow::Zip,
        example: r#"zip(["net", "tax"], [80, 20]) == [("net", 80), ("tax", 20)]"#,
        run: zip,
    },
];

fn range(call: &mut Call<'_>) -> Result<Value> {
    let bound = |slot| {
        let unfit =
            || Fault::mistake(format!("range() needs whole numbers, not {}.", call.heap.describe(call.any(slot))));
        call.any(slot).as_number().filter(|number| number.is_whole()).ok_or_else(unfit)
    };
    let (start, stop) = if call.given(1).is_some() { (bound(0)?, bound(1)?) } else { (Number::ZERO, bound(0)?) };
    let step = if call.given(2).is_some() { bound(2)? } else { Number::ONE };
    let [start, stop, step] = [start, stop, step].map(|number| number.trunc().parts().0);
    if step == 0 {
        return Err(Fault::mistake("The step of range() cannot be 0."));
    }
    let count = ((stop - start) * step.signum()).max(0).unsigned_abs().div_ceil(step.unsigned_abs());
    if count > call.heap.sizes.range_items as u128 {
        return Err(limits::Sizes::exceeded("range() gives", call.heap.sizes.range_items, "items"));
    }
    if let (Ok(start), Ok(_), Ok(step)) = (i64::try_from(start), i64::try_from(stop), i64::try_from(step)) {
        let numbers = (0..count as i64).map(|turn| Value::int(start.wrapping_add(turn.wrapping_mul(step))));
        return call.heap.build_sequence(tag::LIST, count as usize, |_, items| items.extend(numbers));
    }
    call.heap.make_room_for_list(count as usize)?;
    let numbers = (0..count as i128).map(|turn| Number::new(start + turn * step, 0).map(Value::number));
    call.heap.list_from(numbers.collect::<Result<_, _>>()?)
}

fn sum(call: &mut Call<'_>) -> Result<Value> {
    let items = call.items(0)?;
    let mut total = call.given(1).unwrap_or(Value::int(0));
    if total.is_text() {
        return Err(Fault::mistake("sum() does not add texts.").with_help("Join them with \"\".join(items)."));
    }
    let (mut position, tainted) = (0, call.heap.item_taint(items));
    loop {
        for item in &call.heap.items(items)[position..] {
            let Some(sum) = total.quick_add(item.tainted_if(tainted)) else { break };
            (total, position) = (sum, position + 1);
        }
        let Some(item) = call.heap.item(items, position) else { return Ok(total) };
        (total, position) = (call.heap.inlined_binary(BinaryOp::Add, total, item)?, position + 1);
    }
}

#[inline(always)]
fn pick(call: &mut Call<'_>, wanted: Ordering) -> Result<Value> {
    const FIRST: usize = 2;
    let name = call.builtin.name();
    let items = match call.arguments.get(FIRST..).unwrap_or_default() {
        [_] => call.items(FIRST)?,
        _ if call.given(1).is_some() => {
            return Err(Fault::mistake(format!("{name}() takes default= only with one list.")));
        }
        [first, second]
            if !(call.heap.is_tracking_taint() || first.is_text() && call.context.observer.is_watching()) =>
        {
            return Ok(if call.heap.order(*second, *first)? == wanted { *second } else { *first });
        }
        several => call.heap.tuple(several),
    };
    let keys = call.keys(0, items)?.unwrap_or(items);
    let heap = &*call.heap;
    let candidates = heap.items(keys);
    let mut best = 0;
    if let Some(mut picked) = candidates.first().copied() {
        for (position, key) in candidates.iter().enumerate().skip(1) {
            if heap.order(*key, picked)? == wanted {
                (best, picked) = (position, *key);
            }
        }
        call.context.observer.picked(heap, candidates, picked, wanted);
    }
    let empty = || {
        Fault::mistake(format!("{name}() of an empty list has no answer."))
            .with_help(format!("Say what to use then: {name}(items, default=0)."))
    };
    match heap.item(items, best) {
        Some(item) => Ok(item.tainted_if(keys_are_tainted(call, keys))),
        None => call.given(1).ok_or_else(empty),
    }
}

#[inline]
fn keys_are_tainted(call: &Call<'_>, keys: Value) -> bool {
    let heap = &*call.heap;
    heap.is_tracking_taint() && (heap.take_met_taint() || heap.read_items(keys).any(|key| heap.taint_of(key)))
}

/// The items in order, as they are stored, and whether that order is tainted. Slots 1 and 2 are `key` and `reverse`.
pub(super) fn in_order(call: &Call<'_>, items: Value) -> Result<(Vec<Value>, bool)> {
    let keys = call.keys(1, items)?.unwrap_or(items);
    let reverse = call.given(2).map_or(Ok(0), |_| call.whole(2).map_err(|_| call.unfit(2, "True or False")))? != 0;
    let stored = call.heap.items(items);
    let sorted = call.heap.sorted_positions(call.heap.items(keys), reverse)?.map(|position| stored[position]).collect();
    Ok((sorted, keys_are_tainted(call, keys) || call.any(2).is_tainted()))
}

fn enumerate(call: &mut Call<'_>) -> Result<Value> {
    let items = call.items(0)?;
    call.whole_or(1, 0)?;
    let start = call.given(1).unwrap_or(Value::int(0));
    let mut numbers = Vec::with_capacity(call.heap.items(items).len());
    for position in (0..call.heap.items(items).len()).map(Value::count) {
        numbers.push(start.quick_add(position).map_or_else(|| call.heap.binary(BinaryOp::Add, start, position), Ok)?);
    }
    let numbers = call.heap.list_from(numbers)?;
    tuples(call, &[numbers, items])
}

fn zip(call: &mut Call<'_>) -> Result<Value> {
    let columns = (1..call.arguments.len()).map(|slot| call.items(slot)).collect::<Result<Vec<_>>>()?;
    let lengths = || columns.iter().map(|column| call.heap.items(*column).len());
    if let (Some(strict), Some(shortest), Some(longest)) = (call.given(0), lengths().min(), lengths().max())
        && call.heap.is_true(strict)
        && shortest != longest
    {
        let (shortest, longest) = (counted(shortest, "item"), counted(longest, "item"));
        return Err(Fault::mistake(format!("zip() was given {shortest} and {longest}.")));
    }
    tuples(call, &columns)
}

/// A list of tuples with one item of each column.
pub(super) fn tuples(call: &mut Call<'_>, columns: &[Value]) -> Result<Value> {
    let heap = &mut *call.heap;
    let count = columns.iter().map(|column| heap.items(*column).len()).min().unwrap_or(0);
    heap.reserve(count * (columns.len() + 3) * size_of::<Value>())?;
    let mut rows = Vec::with_capacity(count);
    let item = |heap: &Heap, column: Value, position| heap.item(column, position).unwrap_or(Value::NONE);
    for position in 0..count {
        rows.push(match *columns {
            [first, second] => heap.tuple([item(heap, first, position), item(heap, second, position)]),
            _ => heap.fill_sequence(tag::TUPLE, columns.len(), |heap, row| {
                row.extend(columns.iter().map(|column| item(heap, *column, position)));
            }),
        });
    }
    heap.list_from(rows)
}
