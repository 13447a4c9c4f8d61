//! The tokens of text that is plain ASCII outside its strings and comments, indented with spaces.

use rustpython_parser::lexer::{LexResult, LexicalError, LexicalErrorType};
use rustpython_parser::text_size::{TextRange, TextSize};
use rustpython_parser::{StringKind, Tok};

use crate::python::layout::text_end;
use crate::python::line_end;

/// Gives an error, which says nothing, at anything that it leaves to the parser.
pub(in crate::python) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    brackets: usize,
    /// The indent of each open block.
    blocks: Vec<usize>,
    /// No token of the current line has been given yet.
    starts_line: bool,
}

impl Iterator for Tokens<'_> {
    type Item = LexResult;

    fn next(&mut self) -> Option<LexResult> {
        self.skip_blanks();
        if self.at == self.text.len() && self.starts_line && self.blocks.is_empty() {
            return None;
        }
        let place = |offset: usize| TextSize::new(offset as u32);
        Some(match self.token() {
            Some((start, token)) => Ok((token, TextRange::new(place(start), place(self.at)))),
            None => Err(LexicalError::new(LexicalErrorType::Eof, place(self.at))),
        })
    }
}

impl<'a> Tokens<'a> {
    /// A top-level statement starts at `at`.
    pub(in crate::python) fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, brackets: 0, blocks: Vec::new(), starts_line: true }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn skip_while(&mut self, is_part: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| is_part(**byte)).count();
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.peek(0) {
                Some(b' ') => self.skip_while(|byte| byte == b' '),
                Some(b'#') => self.at = line_end(self.text, self.at),
                Some(b'\n') if self.starts_line || self.brackets > 0 => self.at += 1,
                _ => return,
            }
        }
    }

    /// The next token, and where it starts.
    fn token(&mut self) -> Option<(usize, Tok)> {
        let start = self.at;
        if self.starts_line {
            let spaces = self.text.as_bytes()[..start].iter().rev().take_while(|byte| **byte == b' ').count();
            let indent = if start == self.text.len() { 0 } else { spaces };
            let block = self.blocks.last().copied().unwrap_or(0);
            if indent > block {
                self.blocks.push(indent);
                return Some((start - indent, Tok::Indent));
            }
            if indent < block {
                self.blocks.pop();
                return (indent <= self.blocks.last().copied().unwrap_or(0)).then_some((start, Tok::Dedent));
            }
        }
        let token = match self.peek(0) {
            None if self.brackets > 0 => return None,
            None | Some(b'\n') => {
                (self.at, self.starts_line) = (self.text.len().min(start + 1), true);
                return Some((start, Tok::Newline));
            }
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => self.word(start),
            Some(b'0'..=b'9') => self.number(start),
            Some(b'"' | b'\'') => self.string(StringKind::String),
            Some(byte) => self.mark(byte),
        };
        self.starts_line = false;
        Some((start, token?))
    }

    fn word(&mut self, start: usize) -> Option<Tok> {
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let word = &self.text[start..self.at];
        Some(match word {
            "f" | "r" if matches!(self.peek(0), Some(b'"' | b'\'')) => {
                self.string(if word == "f" { StringKind::FString } else { StringKind::RawString })?
            }
            _ if matches!(self.peek(0), Some(b'"' | b'\'')) => return None,
            // These are words of the language only at the start of some statements.
            "match" | "case" | "type" if self.starts_line => return None,
            "match" | "case" | "type" => Tok::Name { name: word.to_owned() },
            _ => match rustpython_parser::lexer::KEYWORDS.get(word) {
                Some(keyword) => keyword.clone(),
                None => Tok::Name { name: word.to_owned() },
            },
        })
    }

    fn number(&mut self, start: usize) -> Option<Tok> {
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
        let written = &self.text[start..self.at];
        let (whole, is_decimal) = written.split_once(['.', 'e']).map_or((written, false), |(whole, _)| (whole, true));
        let is_plain = written.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b'e'));
        if !is_plain || whole.len() > 1 && whole.starts_with('0') {
            return None;
        }
        Some(match is_decimal {
            true => Tok::Float { value: written.parse().ok()? },
            false => Tok::Int { value: written.parse::<u64>().ok()?.into() },
        })
    }

    fn string(&mut self, kind: StringKind) -> Option<Tok> {
        let (start, (end, quotes)) = (self.at, text_end(self.text.as_bytes(), self.at));
        let quotes = quotes?;
        self.at = end;
        Some(Tok::String {
            value: self.text[start + quotes..end - quotes].to_owned(),
            kind,
            triple_quoted: quotes == 3,
        })
    }

    fn mark(&mut self, byte: u8) -> Option<Tok> {
        let (token, length) = match (byte, self.peek(1), self.peek(2)) {
            (b'=', Some(b'='), _) => (Tok::EqEqual, 2),
            (b'!', Some(b'='), _) => (Tok::NotEqual, 2),
            (b'<', Some(b'='), _) => (Tok::LessEqual, 2),
            (b'>', Some(b'='), _) => (Tok::GreaterEqual, 2),
            (b'+', Some(b'='), _) => (Tok::PlusEqual, 2),
            (b'-', Some(b'='), _) => (Tok::MinusEqual, 2),
            (b'*', Some(b'='), _) => (Tok::StarEqual, 2),
            (b'/', Some(b'='), _) => (Tok::SlashEqual, 2),
            (b'-', Some(b'>'), _) => (Tok::Rarrow, 2),
            (b':' | b'%', Some(b'='), _) | (b'.', Some(b'.' | b'0'..=b'9'), _) => return None,
            (b'*', Some(b'*'), Some(b'=')) | (b'/', Some(b'/'), Some(b'=')) => return None,
            (b'<', Some(b'<'), _) | (b'>', Some(b'>'), _) => return None,
            (b'*', Some(b'*'), _) => (Tok::DoubleStar, 2),
            (b'/', Some(b'/'), _) => (Tok::DoubleSlash, 2),
            _ => (single_mark(byte)?, 1),
        };
        match token {
            Tok::Lpar | Tok::Lsqb | Tok::Lbrace => self.brackets += 1,
            Tok::Rpar | Tok::Rsqb | Tok::Rbrace => self.brackets = self.brackets.checked_sub(1)?,
            _ => {}
        }
        self.at += length;
        Some(token)
    }
}

fn single_mark(byte: u8) -> Option<Tok> {
    Some(match byte {
        b'(' => Tok::Lpar,
        b')' => Tok::Rpar,
        b'[' => Tok::Lsqb,
        b']' => Tok::Rsqb,
        b'{' => Tok::Lbrace,
        b'}' => Tok::Rbrace,
        b',' => Tok::Comma,
        b':' => Tok::Colon,
        b'.' => Tok::Dot,
        b'=' => Tok::Equal,
        b'<' => Tok::Less,
        b'>' => Tok::Greater,
        b'+' => Tok::Plus,
        b'-' => Tok::Minus,
        b'*' => Tok::Star,
        b'/' => Tok::Slash,
        b'%' => Tok::Percent,
        _ => return None,
    })
}
