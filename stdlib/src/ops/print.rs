//! Values as text: `str`, the fields of an f-string, and the short forms that messages use.

use crate::characters::is_printable;
use crate::heap::TextBuilder;
use crate::wording::{counted, quoted};
use crate::{Fault, Heap, Kind, NumberFormat, Result, Value};

impl Heap {
    /// `str(value)`, without its taint.
    #[inline]
    pub fn to_text(&mut self, value: Value) -> Result<Value> {
        if value.is_text() { Ok(value.cleared()) } else { self.other_to_text(value) }
    }

    fn other_to_text(&mut self, value: Value) -> Result<Value> {
        match value.as_int() {
            Some(int) => self.text(itoa::Buffer::new().format(int)),
            None => self.build_text(|heap, out| heap.write_repr(value, 0, out)),
        }
    }

    /// `str(value)` for the world outside the heap.
    pub fn to_string(&self, value: Value) -> Result<String> {
        let mut out = Vec::new();
        self.write_str(value, &mut out)?;
        self.meter.charge_text(out.len())?;
        Ok(String::from_utf8(out).unwrap_or_default())
    }

    #[inline(always)]
    pub(crate) fn write_str(&self, value: Value, out: &mut TextBuilder) -> Result<()> {
        if value.is_short_text() {
            self.write_text(value, out);
            Ok(())
        } else if value.is_text() {
            self.write_text(value, out);
            self.check_growth(out)
        } else {
            self.write_repr(value, 0, out)
        }
    }

    /// An f-string, from its pieces and the format of each.
    #[inline(always)]
    pub fn template<'a>(
        &mut self,
        pieces: impl ExactSizeIterator<Item = (Value, Option<&'a NumberFormat>)>,
    ) -> Result<Value> {
        self.take_met_taint();
        let (mut taint, mut pieces) = (0, pieces);
        let text = if pieces.len() == 1
            && let Some((value, format)) = pieces.next()
        {
            taint = value.taint_bit();
            match format {
                Some(format) => self.formatted(value, *format)?,
                None => self.to_text(value)?,
            }
        } else {
            self.build_text(|heap, out| {
                for (value, format) in pieces {
                    taint |= value.taint_bit();
                    match format {
                        None if value.is_text() => heap.write_str(value, out)?,
                        _ => heap.write_piece(value, format, out)?,
                    }
                }
                Ok(())
            })?
        };
        Ok(text.with_taint_bit(taint).tainted_if(self.take_met_taint()))
    }

    /// `f"{value:format}"`, without its taint.
    pub fn formatted(&mut self, value: Value, format: NumberFormat) -> Result<Value> {
        self.build_text(|heap, out| heap.write_formatted(value, format, out))
    }

    /// A piece that is turned into text is charged for that, as well as for its part of the whole.
    #[inline(never)]
    fn write_piece(&self, value: Value, format: Option<&NumberFormat>, out: &mut TextBuilder) -> Result<()> {
        let start = out.len();
        match (format, value.as_int()) {
            (Some(format), _) => self.write_formatted(value, *format, out)?,
            (None, None) => self.write_repr(value, 0, out)?,
            (None, Some(int)) => {
                out.extend_from_slice(itoa::Buffer::new().format(int).as_bytes());
                return Ok(());
            }
        }
        self.meter.charge_text(out.len() - start)
    }

    #[inline(always)]
    fn write_formatted(&self, value: Value, format: NumberFormat, out: &mut TextBuilder) -> Result<()> {
        match value.as_number() {
            Some(number) if !format.needs_whole_number() || number.is_whole() => format.write(number, b"", out),
            _ => return Err(self.unfit_for_format(value)),
        }
        self.check_growth(out)
    }

    #[cold]
    fn unfit_for_format(&self, value: Value) -> Fault {
        if let Some(number) = value.as_number() {
            return Fault::mistake(format!("The format d needs a whole number, not {number}."))
                .with_help("Round it first, or use the format .0f.");
        }
        Fault::mistake(format!("A format needs a number, not {}.", self.describe(value))).with_help(
            match value.kind() {
                Kind::Money => "Write format_money(x), or put the format on x.amount.",
                Kind::Text => "Read the number first, with float(…) or to_number(…).",
                _ => "Leave the format out, or give the value a default: (value or 0).",
            },
        )
    }

    /// What Python prints for a value inside a list.
    fn write_repr(&self, value: Value, depth: usize, out: &mut TextBuilder) -> Result<()> {
        match (value.kind(), value.as_amount()) {
            (Kind::None, _) => out.extend_from_slice(b"None"),
            (Kind::Bool, _) => out.extend_from_slice(if self.is_true(value) { b"True" } else { b"False" }),
            (_, Some((number, None))) => NumberFormat::PLAIN.write(number, b"", out),
            (_, Some((amount, Some(currency)))) => currency.write(amount, out),
            (Kind::Text, _) => write_quoted(self.str(&value), out),
            (Kind::List, _) => self.write_items(value, depth, *b"[]", out)?,
            (Kind::Tuple, _) => self.write_items(value, depth, *b"()", out)?,
            (Kind::Dict, _) => self.write_items(value, depth, *b"{}", out)?,
            _ => return Err(self.only_a_result(value)),
        }
        Ok(())
    }

    fn write_items(&self, container: Value, depth: usize, [open, close]: [u8; 2], out: &mut TextBuilder) -> Result<()> {
        let items = self.descend(container, depth)?;
        out.push(open);
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                out.extend_from_slice(b", ");
            }
            if container.is_dict() {
                self.write_repr(self.keys_of(container)[position], depth + 1, out)?;
                out.extend_from_slice(b": ");
                self.check_growth(out)?;
            }
            self.write_repr(*item, depth + 1, out)?;
            self.check_growth(out)?;
        }
        if open == b'(' && items.len() == 1 {
            out.push(b',');
        }
        out.push(close);
        Ok(())
    }

    #[cold]
    pub(crate) fn only_a_result(&self, value: Value) -> Fault {
        Fault::mistake(format!("Cannot print or send {}.", self.describe(value)))
            .with_help("Put sheets in workbook(…), and return that from run.")
    }

    /// A value for a sentence: `the text "12"`, `a list of 3 items`.
    #[cold]
    pub fn describe(&self, value: Value) -> String {
        match value.kind() {
            Kind::None | Kind::Bool => self.preview(value),
            Kind::Number => format!("the number {}", self.preview(value)),
            Kind::Money => format!("the money {}", self.preview(value)),
            Kind::Text => format!("the text {}", self.preview(value)),
            Kind::List => format!("a list of {}", counted(self.items(value).len(), "item")),
            Kind::Tuple => format!("a tuple of {}", counted(self.items(value).len(), "item")),
            Kind::Dict => format!("a dict of {}", counted(self.items(value).len(), "key")),
            Kind::Sheet => "a sheet".into(),
            Kind::Workbook => "a workbook".into(),
        }
    }

    /// A value as a script would write it, cut to fit a line or two. It never fails and is not charged.
    #[cold]
    pub fn preview(&self, value: Value) -> String {
        let mut out = String::new();
        self.write_preview(value, 0, &mut out);
        out
    }

    fn write_preview(&self, value: Value, depth: usize, out: &mut String) {
        const ENOUGH_BYTES: usize = 140;
        const DEEPEST: usize = 3;
        let [open, close] = match (value.kind(), value.as_amount()) {
            (Kind::List, _) => ['[', ']'],
            (Kind::Tuple, _) => ['(', ')'],
            (Kind::Dict, _) => ['{', '}'],
            (Kind::Text, _) => return out.push_str(&quoted(self.str(&value))),
            (Kind::Sheet | Kind::Workbook, _) => return out.push_str(&self.describe(value)),
            (Kind::Bool, _) => return out.push_str(if self.is_true(value) { "True" } else { "False" }),
            (_, Some((amount, Some(currency)))) => return out.push_str(&format!("{currency} {amount}")),
            (_, Some((number, None))) => return out.push_str(&number.to_string()),
            (_, None) => return out.push_str("None"),
        };
        out.push(open);
        for (position, item) in self.items(value).iter().enumerate() {
            if position > 0 {
                out.push_str(", ");
            }
            if out.len() > ENOUGH_BYTES || depth == DEEPEST {
                out.push('…');
                break;
            }
            if value.is_dict() {
                self.write_preview(self.keys_of(value)[position], depth + 1, out);
                out.push_str(": ");
            }
            self.write_preview(*item, depth + 1, out);
        }
        out.push(close);
    }
}

fn write_quoted(text: &str, out: &mut TextBuilder) {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(quote as u8);
    for character in text.chars() {
        match (character, u32::from(character)) {
            ('\n', _) => out.extend_from_slice(b"\\n"),
            ('\r', _) => out.extend_from_slice(b"\\r"),
            ('\t', _) => out.extend_from_slice(b"\\t"),
            _ if character == quote || character == '\\' => out.extend_from_slice(&[b'\\', character as u8]),
            (' '..='~', _) => out.push(character as u8),
            _ if is_printable(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            (_, code @ ..0x100) => out.extend(format!("\\x{code:02x}").bytes()),
            (_, code @ ..0x10000) => out.extend(format!("\\u{code:04x}").bytes()),
            (_, code) => out.extend(format!("\\U{code:08x}").bytes()),
        }
    }
    out.push(quote as u8);
}
