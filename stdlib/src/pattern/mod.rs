//! Patterns: a subset of Python's regular expressions, matched in time linear in the text.

mod nonempty;
mod translate;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::nfa::thompson::NFA;

pub use translate::PatternError;

use crate::value::starts_char;
use crate::{Fault, Heap, Meter, Result, Value, limits};

/// Checked when it is made, and compiled when it is first used: `lsc check` never needs the matcher.
/// Its clones share the matcher.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    translated: translate::Translated,
    regex: Arc<OnceLock<Result<Regex>>>,
    automaton: OnceLock<Option<NFA>>,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, PatternError> {
        Ok(Self {
            source: source.into(),
            translated: translate::translate(source)?,
            regex: Arc::default(),
            automaton: OnceLock::new(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Its size with the repeats written out, which is what compiling it costs.
    pub fn size(&self) -> usize {
        self.translated.size
    }

    /// Whether every alternative starts with `^` and ends with `$`.
    pub fn is_anchored(&self) -> bool {
        self.translated.anchored
    }

    fn regex(&self) -> Result<&Regex> {
        let compile = || {
            // A script may have hundreds of patterns, and each keeps its cache for the whole run.
            let cache_bytes = (128 << 10) + self.size() * 512;
            let config = Regex::config().nfa_size_limit(Some(64 << 20)).hybrid_cache_capacity(cache_bytes);
            let unfit = |_| Fault::limit(format!("The pattern {} is too large to match.", self.source));
            Regex::builder().configure(config).build(&self.translated.regex).map_err(unfit)
        };
        self.regex.get_or_init(compile).as_ref().map_err(Fault::clone)
    }

    /// Pays for one pass over a text. A large pattern can be slow on every character.
    fn charge(&self, heap: &Heap, text: Value) -> Result<()> {
        if text.text_chars() > limits::PATTERN_TEXT_CHARS {
            return Err(Fault::at_most("A pattern is matched against", limits::PATTERN_TEXT_CHARS, "characters")
                .with_help("Shorten the text first, with a slice."));
        }
        heap.meter.charge_text(text.text_bytes() * (1 + self.translated.size / 16))
    }

    /// A text over the limit does not match.
    pub(crate) fn accepts(&self, heap: &Heap, text: Value) -> Result<bool> {
        if text.text_chars() > limits::PATTERN_TEXT_CHARS {
            return Ok(false);
        }
        self.charge(heap, text)?;
        Ok(self.regex()?.is_match(heap.bytes(&text)))
    }

    /// `cache` is this pattern's scratch space in one run.
    pub(crate) fn matcher<'a>(
        &'a self,
        cache: &'a mut Option<Box<Cache>>,
        heap: &Heap,
        text: Value,
    ) -> Result<Matcher<'a>> {
        self.charge(heap, text)?;
        let regex = self.regex()?;
        let cache = cache.get_or_insert_with(|| Box::new(regex.create_cache()));
        Ok(Matcher { regex, cache, pattern: self })
    }
}

pub(crate) struct Matcher<'a> {
    regex: &'a Regex,
    cache: &'a mut Cache,
    pattern: &'a Pattern,
}

impl Matcher<'_> {
    /// The match that follows `last`, as Python's `re.sub` finds it.
    pub(crate) fn find_after(
        &mut self,
        text: &[u8],
        last: Range<usize>,
        meter: &Meter,
    ) -> Result<Option<Range<usize>>> {
        if !last.is_empty() {
            return Ok(self.find_from(text, last.end));
        }
        let Pattern { automaton, translated, .. } = self.pattern;
        if let Some(nfa) = automaton.get_or_init(|| NFA::new(&translated.regex).ok())
            && let Some(end) = nonempty::end_of_match(nfa, text, last.end, meter)?
        {
            return Ok(Some(last.end..end));
        }
        let next = (last.end + 1..=text.len()).find(|at| text.get(*at).is_none_or(|byte| starts_char(*byte)));
        Ok(next.and_then(|next| self.find_from(text, next)))
    }

    pub(crate) fn find_from(&mut self, text: &[u8], start: usize) -> Option<Range<usize>> {
        self.regex.search_with(self.cache, &Input::new(text).range(start..)).map(|found| found.range())
    }

    /// The first group of the first match, or the whole match if the pattern has no group.
    pub(crate) fn search(&mut self, text: &[u8]) -> Option<Range<usize>> {
        if !self.pattern.translated.has_group {
            return self.find_from(text, 0);
        }
        let mut slots = [None; 4];
        self.regex.search_slots_with(self.cache, &Input::new(text), &mut slots)?;
        Some(slots[2]?.get()..slots[3]?.get())
    }
}
