//! Finds the `{…}` fields of an f-string, and refuses the forms that the dialect lacks.
//!
//! Invariant: in a string that is accepted here, the parser finds the same fields. The guard relies on that.

use smallvec::SmallVec;

use super::line_end;
use crate::{Code, Diagnostic, Fix, Span};

type Fields = SmallVec<[Span; 8]>;
type Refusal = Box<Diagnostic>;

const BRACES_HELP: &str = "Write a value as `{name}`, and a brace that is only text as `{{` or `}}`.";

/// The expression of each field of the f-string at `token`.
pub(super) fn fields(source: &str, token: Span) -> Result<Fields, Refusal> {
    let mut scanner = Scanner::open(source, token);
    scanner.bytes = &scanner.bytes[..token.end as usize - scanner.quote_length];
    scanner.fields()
}

/// The error for an f-string that seemed to end at `token` because a field holds the string's own quote.
pub(super) fn reused_quote(source: &str, token: Span) -> Option<Diagnostic> {
    let mut scanner = Scanner::open(source, token);
    // A line may hold thousands of broken f-strings, and each must not cost a scan of the rest.
    let horizon = &source[..source.floor_char_boundary(token.end as usize + 1_000)];
    scanner.bytes = &scanner.bytes[..line_end(horizon, token.end as usize)];
    let fields = scanner.fields().ok()?;
    if scanner.quote_length > 1 || scanner.at <= token.end as usize || scanner.at >= scanner.bytes.len() {
        return None;
    }

    let (own, other) = if scanner.quote == b'"' { ("\"", "'") } else { ("'", "\"") };
    let reusing: Fields = fields.into_iter().filter(|field| source[field.range()].contains(own)).collect();
    let whole = reusing.first()?.to(*reusing.last()?);
    let mut replacement = source[whole.range()].to_owned();
    for field in &reusing {
        let within = (field.start - whole.start) as usize..(field.end - whole.start) as usize;
        replacement.replace_range(within, &source[field.range()].replace(own, other));
    }
    let keeps_meaning = reusing.iter().all(|field| !source[field.range()].contains(other));
    let help = if keeps_meaning {
        format!("Use the other quote inside the braces: `{{{replacement}}}`.")
    } else {
        "Use the other quote inside the braces, or give the value a name on the line above.".to_owned()
    };
    let error = Diagnostic::error(Code::FStringQuote, whole, "An f-string's field cannot hold the string's own quote.");
    Some(error.with_help(help).with_fix(keeps_meaning.then(|| Fix::safe(whole, replacement))))
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    raw: bool,
    quote: u8,
    quote_length: usize,
}

impl<'a> Scanner<'a> {
    /// Starts after the opening quote.
    fn open(source: &'a str, token: Span) -> Self {
        let bytes = source.as_bytes();
        let written = &bytes[token.range()];
        let prefix = written.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let quote = written[prefix];
        let quote_length = if written[prefix..].starts_with(&[quote; 3]) { 3 } else { 1 };
        Self { bytes, at: token.start as usize + prefix + quote_length, raw: prefix == 2, quote, quote_length }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.bytes.get(self.at + ahead).copied()
    }

    /// Moves to the next `byte`, or to the end.
    fn skip_to(&mut self, byte: u8) {
        let rest = self.bytes.get(self.at..).unwrap_or_default();
        self.at = memchr::memchr(byte, rest).map_or(self.bytes.len(), |ahead| self.at + ahead);
    }

    /// Reads up to the closing quote.
    fn fields(&mut self) -> Result<Fields, Refusal> {
        let mut fields = Fields::new();
        while let Some(byte) = self.peek(0) {
            match (byte, self.peek(1)) {
                (b'{', Some(b'{')) | (b'}', Some(b'}')) => self.at += 1,
                (b'{', _) => fields.push(self.field()?),
                (b'}', _) => return Err(self.refuse(self.at, "This `}` closes no field.", BRACES_HELP)),
                (b'\\', Some(b'{' | b'}')) => {}
                (b'\\', Some(b'N')) if !self.raw => self.skip_to(b'}'),
                (b'\\', _) => self.at += 1,
                _ if byte == self.quote && self.quote_length == 1 => break,
                _ => {}
            }
            self.at += 1;
        }
        Ok(fields)
    }

    /// Reads from a field's `{` to its `}`.
    fn field(&mut self) -> Result<Span, Refusal> {
        let open = self.at;
        self.skip_expression();
        let expression = Span::new(open + 1, self.at.min(self.bytes.len()));
        let ending = self.peek(0);
        self.skip_to(b'}');
        let written = &self.bytes[expression.range()];
        let (message, help) = match ending {
            _ if self.peek(0).is_none() => {
                self.at = open;
                ("This `{` is never closed.", BRACES_HELP)
            }
            _ if written.trim_ascii().is_empty() => ("This field of the f-string is empty.", BRACES_HELP),
            _ if written.contains(&b'\\') => (
                "An f-string's field cannot hold a backslash.",
                "Use the other quote inside the braces, or give the value a name on the line above.",
            ),
            Some(b'#') => ("An f-string's field cannot hold a comment.", "Put the comment after the string."),
            Some(b'!') => (
                "An f-string's field cannot have a conversion such as `!r`.",
                "Write `{value}` alone, with quotes around it if you want them.",
            ),
            Some(b'=') => ("An f-string's field cannot end in `=`.", "Write the name out: `total={total}`."),
            Some(b':') if self.bytes[expression.end as usize..self.at].contains(&b'{') => (
                "A number format cannot be built from a value.",
                "Write the format out, as in `{x:.2f}`, or use `round(x, places)`.",
            ),
            _ => return Ok(expression),
        };
        Err(self.refuse(open, message, help))
    }

    /// Moves from a field's `{` to the first character that is not part of its expression.
    fn skip_expression(&mut self) {
        let mut brackets = 0_usize;
        self.at += 1;
        while let Some(byte) = self.peek(0) {
            match byte {
                b'!' | b'=' | b'<' | b'>' if self.peek(1) == Some(b'=') => self.at += 1,
                b'}' | b'!' | b'=' | b':' if brackets == 0 => return,
                b'#' => return,
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
                b'"' | b'\'' => {
                    self.at += 1;
                    self.skip_to(byte);
                }
                _ => {}
            }
            self.at += 1;
        }
    }

    fn refuse(&self, start: usize, message: &str, help: &str) -> Refusal {
        Box::new(Diagnostic::error(Code::FStringField, Span::new(start, self.at + 1), message).with_help(help))
    }
}
