//! Patterns: a subset of Python's regular expressions, matched in time linear in the text.

mod metered;
mod translate;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::nfa::thompson::NFA;

pub use translate::PatternError;

use self::metered::Wanted;
use crate::value::starts_char;
use crate::{Fault, Heap, Meter, Result, Value, limits};

/// A search by `regex-automata` cannot be stopped. Up to this size it takes a fraction of a second on any text, and a
/// larger pattern is left to the metered search.
const LARGEST_UNMETERED: usize = 512;

/// Checked when it is made, and compiled when it is first used: `lsc check` never needs the matcher.
/// Its clones share the matcher.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    translated: translate::Translated,
    regex: Arc<OnceLock<Result<Regex>>>,
    automaton: Arc<OnceLock<Result<NFA>>>,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, PatternError> {
        Ok(Self {
            source: source.into(),
            translated: translate::translate(source)?,
            regex: Arc::default(),
            automaton: Arc::default(),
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

    pub fn has_group(&self) -> bool {
        self.translated.has_group
    }

    /// Whether it tests at most the length of a text, and none of its characters.
    pub fn accepts_any_text(&self) -> bool {
        self.translated.accepts_any_text
    }

    fn too_large(&self) -> Fault {
        Fault::limit(format!("The pattern {} is too large to match.", self.source))
    }

    /// `None` for a pattern that needs the metered search.
    fn regex(&self) -> Result<Option<&Regex>> {
        let compile = || {
            // A script may have hundreds of patterns, and each keeps its cache for the whole run.
            let config = Regex::config().hybrid_cache_capacity((128 << 10) + self.size() * 512);
            Regex::builder().configure(config).build(&self.translated.regex).map_err(|_| self.too_large())
        };
        let is_small = self.size() <= LARGEST_UNMETERED;
        is_small.then(|| self.regex.get_or_init(compile).as_ref().map_err(Fault::clone)).transpose()
    }

    /// Gives the place of a group of the match. Group 0 is the whole match.
    fn search(&self, text: &[u8], start: usize, wanted: Wanted, group: usize, meter: &Meter) -> Found {
        let compile = || NFA::new(&self.translated.regex).map_err(|_| self.too_large());
        let nfa = self.automaton.get_or_init(compile).as_ref().map_err(Fault::clone)?;
        Ok(metered::search(nfa, text, start, wanted, meter)?.and_then(|captures| captures.group(group)))
    }

    /// Charges for one pass over a text. The metered search charges for any further work itself.
    fn charge(&self, heap: &Heap, text: Value) -> Result<()> {
        if text.text_chars() > limits::PATTERN_TEXT_CHARS {
            return Err(Fault::at_most("A pattern is matched against", limits::PATTERN_TEXT_CHARS, "characters")
                .with_help("Shorten the text first, with a slice."));
        }
        heap.meter.charge_text(text.text_bytes() * (1 + self.size().min(LARGEST_UNMETERED) / 16))
    }

    /// A text over the limit does not match.
    pub(crate) fn accepts(&self, heap: &Heap, text: Value) -> Result<bool> {
        if text.text_chars() > limits::PATTERN_TEXT_CHARS {
            return Ok(false);
        }
        self.charge(heap, text)?;
        match self.regex()? {
            Some(regex) => Ok(regex.is_match(heap.bytes(&text))),
            None => Ok(self.search(heap.bytes(&text), 0, Wanted::First, 0, &heap.meter)?.is_some()),
        }
    }

    /// Whether a text that it accepts has nothing around the match. This is free, since it only serves a notice.
    pub(crate) fn matches_all_of(&self, heap: &Heap, text: Value) -> Result<bool> {
        if self.is_anchored() {
            return Ok(true);
        }
        let ticks = heap.meter.ticks();
        let found = self.search(heap.bytes(&text), 0, Wanted::Whole, 0, &heap.meter)?;
        heap.meter.add(ticks - heap.meter.ticks());
        Ok(found.is_some())
    }

    /// `cache` is this pattern's scratch space in one run.
    pub(crate) fn matcher<'a>(
        &'a self,
        cache: &'a mut Option<Box<Cache>>,
        heap: &Heap,
        text: Value,
    ) -> Result<Matcher<'a>> {
        self.charge(heap, text)?;
        let Some(regex) = self.regex()? else { return Ok(Matcher { quick: None, pattern: self }) };
        let cache = cache.get_or_insert_with(|| Box::new(regex.create_cache()));
        Ok(Matcher { quick: Some((regex, cache)), pattern: self })
    }
}

type Found = Result<Option<Range<usize>>>;

pub(crate) struct Matcher<'a> {
    quick: Option<(&'a Regex, &'a mut Cache)>,
    pattern: &'a Pattern,
}

impl Matcher<'_> {
    /// The match that follows `last`, as Python's `re.sub` finds it.
    pub(crate) fn find_after(&mut self, text: &[u8], last: Range<usize>, meter: &Meter) -> Found {
        if !last.is_empty() {
            return self.find_from(text, last.end, meter);
        }
        if let Some(found) = self.pattern.search(text, last.end, Wanted::NotEmpty, 0, meter)? {
            return Ok(Some(found));
        }
        let next = (last.end + 1..=text.len()).find(|at| text.get(*at).is_none_or(|byte| starts_char(*byte)));
        next.map_or(Ok(None), |next| self.find_from(text, next, meter))
    }

    pub(crate) fn find_from(&mut self, text: &[u8], start: usize, meter: &Meter) -> Found {
        let Some((regex, cache)) = &mut self.quick else {
            return self.pattern.search(text, start, Wanted::First, 0, meter);
        };
        Ok(regex.search_with(cache, &Input::new(text).range(start..)).map(|found| found.range()))
    }

    /// The first group of the first match, or the whole match if the pattern has no group.
    pub(crate) fn search(&mut self, text: &[u8], meter: &Meter) -> Found {
        if !self.pattern.translated.has_group {
            return self.find_from(text, 0, meter);
        }
        let Some((regex, cache)) = &mut self.quick else {
            return self.pattern.search(text, 0, Wanted::First, 1, meter);
        };
        let mut slots = [None; 4];
        let found = regex.search_slots_with(cache, &Input::new(text), &mut slots);
        Ok(found.and_then(|_| Some(slots[2]?.get()..slots[3]?.get())))
    }
}
