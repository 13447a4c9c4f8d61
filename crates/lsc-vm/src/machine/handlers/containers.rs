//! Making, reading and changing lists, tuples, dicts and texts.

use lsc_check::Program;
use lsc_stdlib::{Builtin, Fault, FieldType, Finding, Growth, Layout, Origin, RegisterFile, Result, ShapeId, Value};

use super::{gather, put};
use crate::bytecode::{Piece, Reg};
use crate::machine::Machine;

impl Machine {
    /// A field that the cache did not have. The read lets it be missing, so it is observed.
    fn find_field(&mut self, r: &RegisterFile, dict: Value, name: Reg) -> Option<Value> {
        let position = self.heap.find_field(dict, name.0, r.get(name), &mut self.fields);
        let (observer, heap) = self.observing();
        let found = heap.item(dict, position);
        match found {
            Some(_) => observer.field_present(),
            None => observer.field_missing(heap, dict, r.get(name)),
        }
        found
    }

    #[inline(never)]
    pub(crate) fn field(&mut self, r: &mut RegisterFile, to: Reg, object: Reg, name: Reg) -> Result<()> {
        let object = r.get(object);
        if !object.is_dict() {
            return put(r, to, self.heap.field(object, r.get(name)));
        }
        let found = self.find_field(r, object, name);
        put(r, to, Ok(found.unwrap_or_else(|| self.heap.missing_item(object))))
    }

    #[inline(never)]
    pub(crate) fn named_get(
        &mut self,
        r: &mut RegisterFile,
        get: &'static Builtin,
        to: Reg,
        arguments: [Reg; 3],
    ) -> Result<()> {
        let [dict, name, default] = arguments;
        if !r.get(dict).is_dict() {
            return self.call_with(r, get, to, &arguments);
        }
        let found = self.find_field(r, r.get(dict), name);
        put(r, to, Ok(found.unwrap_or_else(|| self.heap.default_for(r.get(dict), r.get(name), r.get(default)))))
    }

    #[inline(never)]
    pub(crate) fn named_item(&mut self, r: &mut RegisterFile, to: Reg, object: Reg, name: Reg) -> Result<()> {
        let (heap, dict) = (&self.heap, r.get(object));
        let position = dict.is_dict().then(|| heap.find_field(dict, name.0, r.get(name), &mut self.fields));
        match position.and_then(|position| heap.item(dict, position)) {
            Some(item) => put(r, to, Ok(item)),
            None => self.item(r, to, object, name),
        }
    }

    #[inline(never)]
    pub(crate) fn store_named_item(&mut self, r: &RegisterFile, object: Reg, name: Reg, from: Reg) -> Result<()> {
        let dict = r.get(object);
        if !dict.is_dict() {
            return self.store_item(r, object, name, from);
        }
        let position = self.heap.find_field(dict, name.0, r.get(name), &mut self.fields);
        self.heap.store(dict, position, r.get(name), r.get(from), Growth::AsRecord)
    }

    #[inline(never)]
    pub(crate) fn item(&mut self, r: &mut RegisterFile, to: Reg, object: Reg, key: Reg) -> Result<()> {
        put(r, to, self.heap.get_item(r.get(object), r.get(key)))
    }

    #[inline(never)]
    pub(crate) fn store_item(&mut self, r: &RegisterFile, object: Reg, key: Reg, from: Reg) -> Result<()> {
        self.heap.set_item(r.get(object), r.get(key), r.get(from))
    }

    #[inline(never)]
    pub(crate) fn slice(
        &mut self,
        r: &mut RegisterFile,
        to: Reg,
        object: Reg,
        [start, stop, step]: [Reg; 3],
    ) -> Result<()> {
        put(r, to, self.heap.get_slice(r.get(object), [r.get(start), r.get(stop), r.get(step)]))
    }

    #[inline(never)]
    pub(crate) fn store_slice(&mut self, r: &RegisterFile, object: Reg, bounds: [Reg; 3], from: Reg) -> Result<()> {
        self.heap.set_slice(r.get(object), bounds.map(|bound| r.get(bound)), r.get(from))
    }

    #[inline(never)]
    pub(crate) fn unpack(&mut self, r: &mut RegisterFile, from: Reg, targets: &[Reg]) -> Result<()> {
        let source = self.heap.unpack(r.get(from), targets.len())?;
        targets.iter().zip(self.heap.read_items(source)).for_each(|(target, item)| r.set(*target, item));
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn list(&mut self, r: &mut RegisterFile, to: Reg, items: &[Reg]) {
        r.set(to, if items.is_empty() { self.heap.empty_list() } else { self.heap.list(gather(r, items)) });
    }

    #[inline(never)]
    pub(crate) fn tuple(&mut self, r: &mut RegisterFile, to: Reg, items: &[Reg]) {
        let tuple = match items {
            [_, _] => self.heap.tuple(gather(r, &items[..2])),
            _ => self.heap.tuple(gather(r, items)),
        };
        r.set(to, tuple);
    }

    #[inline(never)]
    pub(crate) fn record(&mut self, r: &mut RegisterFile, to: Reg, layout: Layout, values: &[Reg]) {
        r.set(to, self.heap.record(layout, gather(r, values)));
    }

    #[inline(never)]
    pub(crate) fn template(&mut self, r: &mut RegisterFile, to: Reg, pieces: &[Piece]) -> Result<()> {
        let (observer, heap) = self.observing();
        let text = heap.template(pieces.iter().map(|piece| {
            let value = r.get(piece.value);
            if value.is_none() && piece.format.is_none() {
                observer.look(|| Some(Finding::NoneAsText));
            }
            (value, piece.format.as_ref())
        }));
        put(r, to, text)
    }

    #[inline(never)]
    pub(crate) fn conform(
        &mut self,
        r: &mut RegisterFile,
        program: &Program,
        shape: u32,
        to: Reg,
        from: Reg,
    ) -> Result<()> {
        let shape = ShapeId(shape as usize);
        let invalid =
            |mismatch| Fault::mistake(format!("This is not a valid {}: {mismatch}.", program.shapes[shape].name));
        let record = program.shapes.conform(&mut self.heap, &FieldType::Shape(shape), r.get(from), Origin::Script);
        put(r, to, record.map_err(|error| error.into_error(invalid)))
    }
}
