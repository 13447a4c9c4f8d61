//! Which lists and dicts of a look-ahead's heap may differ from the run's.
//!
//! All paths share one heap. A change that only some of them make, or that involves an unknown value, is not made:
//! its object is marked instead. An object is exposed once an unknown value may be that object, and a change through
//! an unknown value marks every exposed object.

use foldhash::{HashMap, HashSet};
use lsc_stdlib::{Heap, Value};

#[derive(Debug, Default)]
pub(super) struct Objects {
    marks: HashMap<usize, Mark>,
    exposed: HashSet<usize>,
    /// The objects whose items are all exposed.
    opened: HashSet<usize>,
    exposed_lists: Mark,
    exposed_dicts: Mark,
    /// The id of the object at each new mark or exposure. It is 0 for a mark on all exposed objects.
    changes: Vec<usize>,
}

/// What is unknown about an object.
#[derive(Debug, Default)]
struct Mark {
    all: bool,
    fields: HashSet<String>,
    /// A dict may have more keys than it shows.
    keys: bool,
}

/// The part of an object that a change may touch.
#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    Any,
    /// Only a list takes it.
    OfList,
    Field(&'a str),
}

impl Mark {
    fn is_blank(&self) -> bool {
        !self.all && self.fields.is_empty()
    }

    /// Whether that is news.
    fn add(&mut self, change: Change<'_>, may_add_key: bool) -> bool {
        let before = (self.all, self.fields.len(), self.keys);
        match change {
            Change::Field(name) if !self.all => drop(self.fields.insert(name.into())),
            _ => self.all = true,
        }
        self.keys |= may_add_key || self.all;
        before != (self.all, self.fields.len(), self.keys)
    }
}

impl Objects {
    pub(super) fn are_all_known(&self) -> bool {
        self.marks.is_empty() && self.exposed_lists.is_blank() && self.exposed_dicts.is_blank()
    }

    /// Its length, and a dict's keys.
    pub(super) fn knows_keys(&self, value: Value) -> bool {
        self.marks_on(value).all(|mark| !mark.keys)
    }

    pub(super) fn knows_field(&self, value: Value, name: &str) -> bool {
        self.marks_on(value).all(|mark| !mark.all && !mark.fields.contains(name))
    }

    /// Which values it holds, though perhaps not what those hold.
    pub(super) fn knows_items(&self, value: Value) -> bool {
        self.marks_on(value).all(Mark::is_blank)
    }

    pub(super) fn knows_deeply(&self, heap: &Heap, value: Value) -> bool {
        if value.object_id().is_none() || self.are_all_known() {
            return true;
        }
        let (mut pending, mut seen) = (vec![value], HashSet::default());
        while let Some(value) = pending.pop() {
            if !self.knows_items(value) {
                return false;
            }
            pending.extend(heap.items(value).iter().filter(|item| item.object_id().is_some_and(|id| seen.insert(id))));
        }
        true
    }

    pub(super) fn mark(&mut self, heap: &Heap, value: Value, change: Change<'_>) {
        let Some(id) = value.object_id() else { return };
        let (change, may_add_key) = match change {
            Change::Field(name) if value.is_dict() => (change, heap.lookup_name(value, name).is_none()),
            _ => (Change::Any, true),
        };
        if self.marks.entry(id).or_default().add(change, may_add_key) {
            self.changes.push(id);
        }
    }

    /// For a change to an unknown value.
    pub(super) fn mark_exposed(&mut self, change: Change<'_>) {
        let in_lists = !matches!(change, Change::Field(_)) && self.exposed_lists.add(change, true);
        let in_dicts = !matches!(change, Change::OfList) && self.exposed_dicts.add(change, true);
        if in_lists || in_dicts {
            self.changes.push(0);
        }
    }

    /// An unknown value may be this one, or anything inside it.
    pub(super) fn expose(&mut self, heap: &Heap, value: Value) {
        if let Some(id) = value.object_id().filter(|id| self.exposed.insert(*id)) {
            self.changes.push(id);
            self.expose_items(heap, value);
        }
    }

    /// An unknown value may be anything inside this one.
    pub(super) fn expose_items(&mut self, heap: &Heap, value: Value) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if value.object_id().is_none_or(|id| !self.opened.insert(id)) {
                continue;
            }
            for item in heap.items(value) {
                if let Some(id) = item.object_id().filter(|id| self.exposed.insert(*id)) {
                    self.changes.push(id);
                    pending.push(*item);
                }
            }
        }
    }

    /// Whether what is stored in it must be exposed.
    pub(super) fn is_opened(&self, value: Value) -> bool {
        value.object_id().is_some_and(|id| self.opened.contains(&id))
    }

    pub(super) fn changes(&self) -> usize {
        self.changes.len()
    }

    /// Objects from `first_ignored` on do not count.
    pub(super) fn has_changed_since(&self, changes: usize, first_ignored: usize) -> bool {
        self.changes[changes..].iter().any(|id| *id < first_ignored.max(1))
    }

    fn marks_on(&self, value: Value) -> impl Iterator<Item = &Mark> {
        let id = value.object_id();
        let shared =
            if value.is_dict() { Some(&self.exposed_dicts) } else { value.is_list().then_some(&self.exposed_lists) };
        let shared = shared.filter(|mark| !mark.is_blank() && id.is_some_and(|id| self.exposed.contains(&id)));
        id.and_then(|id| self.marks.get(&id)).into_iter().chain(shared)
    }
}
