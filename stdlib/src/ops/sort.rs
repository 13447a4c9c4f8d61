//! Stable sorting by keys of any kind.
//!
//! Keys are never compared as values. Each is ranked by a machine number, and rows whose ranks tie go on to the
//! next part of their keys: the next item of a tuple, or the next bytes of a text. So parts that a comparison would
//! not reach may be of any kind, and a mix that it would reach is an error before anything is moved.

use crate::value::SHORT_TEXT_BYTES;
use crate::{Heap, Result, Value};

#[derive(Clone, Copy)]
struct Row {
    rank: (u64, u64),
    position: u32,
    /// Whether it ties with the row before it, as far as the keys have been looked at.
    tied: bool,
}

impl Heap {
    /// The positions of `keys` in sorted order.
    pub(crate) fn sorted_positions(
        &self,
        keys: &[Value],
        reverse: bool,
    ) -> Result<impl Iterator<Item = usize> + use<>> {
        self.meter.charge_items(keys.len() * keys.len().max(1).ilog2() as usize)?;
        let last = keys.len().saturating_sub(1);
        // Reversing the rows before and after the sort keeps equal keys in their order.
        let flip = move |position: usize| if reverse { last - position } else { position };
        let mut rows: Vec<Row> =
            (0..keys.len() as u32).map(|position| Row { rank: (0, 0), position, tied: false }).collect();
        self.sort_rows(&mut rows, &|row| keys[flip(row as usize)], 0)?;
        if reverse {
            rows.reverse();
        }
        Ok(rows.into_iter().map(move |row| flip(row.position as usize)))
    }

    /// Sorts rows that tie so far by the part of their keys that `part` gives.
    fn sort_rows(&self, rows: &mut [Row], part: &dyn Fn(u32) -> Value, depth: usize) -> Result<()> {
        let [first, _, ..] = rows else { return Ok(()) };
        let model = part(first.position);
        if model.is_text() {
            self.sort_texts(rows, part, model)
        } else if model.as_amount().is_some() {
            self.sort_amounts(rows, part, model)
        } else if model.is_sequence() {
            self.sort_sequences(rows, part, model, depth)
        } else {
            // A value that has no order, such as None, may be part of a key if it is the same in every row.
            for row in &mut rows[1..] {
                if depth == 0 || !self.equals(model, part(row.position))? {
                    return Err(self.incomparable(model, part(row.position)));
                }
                row.tied = true;
            }
            Ok(())
        }
    }

    fn sort_amounts(&self, rows: &mut [Row], part: &dyn Fn(u32) -> Value, model: Value) -> Result<()> {
        let currency = model.as_amount().and_then(|(_, currency)| currency);
        let mut scale = 0;
        for row in rows.iter() {
            match part(row.position).as_amount() {
                Some((amount, other)) if other == currency => scale = scale.max(amount.parts().1),
                _ => return Err(self.incomparable(model, part(row.position))),
            }
        }
        let ranked = rows.iter_mut().try_for_each(|row| {
            row.rank = (0, part(row.position).quick_mantissa_at(scale)? as u64 ^ 1 << 63);
            Some(())
        });
        if ranked.is_some() {
            sort_by_rank(rows);
            return Ok(());
        }
        // Too wide for one rank: the whole parts first, then the fractions.
        let halves = |row: u32| part(row).as_amount().map_or((0, 0), |(amount, _)| amount.whole_and_fraction());
        rank_and_sort(rows, |row| halves(row).0 as u128 ^ 1 << 127);
        for_each_tie(rows, |tie| {
            rank_and_sort(tie, |row| halves(row).1);
            Ok(())
        })
    }

    fn sort_texts(&self, rows: &mut [Row], part: &dyn Fn(u32) -> Value, model: Value) -> Result<()> {
        let mut any_long = false;
        for row in rows.iter_mut() {
            let text = part(row.position);
            if !text.is_text() {
                return Err(self.incomparable(model, text));
            }
            any_long |= !text.is_short_text();
            row.rank = split(self.text_rank(text, 0));
        }
        sort_by_rank(rows);
        let mut offset = 0;
        while std::mem::take(&mut any_long) {
            offset += SHORT_TEXT_BYTES;
            self.meter.charge_text(rows.len())?;
            for_each_tie(rows, |tie| {
                if part(tie[0].position).text_bytes() > offset {
                    any_long = true;
                    self.meter.charge_items(tie.len())?;
                    rank_and_sort(tie, |row| self.text_rank(part(row), offset));
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Ranks 15 bytes of a text. The last byte tells apart a text that ends there and one that goes on.
    #[inline]
    fn text_rank(&self, text: Value, offset: usize) -> u128 {
        if text.is_short_text() {
            return text.short_text_rank();
        }
        let rest = &self.bytes(&text)[offset..];
        let chunk = Value::short_text(&rest[..rest.len().min(SHORT_TEXT_BYTES)]);
        chunk.map_or(0, Value::short_text_rank) + u128::from(rest.len() > SHORT_TEXT_BYTES)
    }

    fn sort_sequences(&self, rows: &mut [Row], part: &dyn Fn(u32) -> Value, model: Value, depth: usize) -> Result<()> {
        let (mut shortest, mut longest) = (usize::MAX, 0);
        for (place, row) in rows.iter_mut().enumerate() {
            let key = part(row.position);
            if key.tag() != model.tag() {
                return Err(self.incomparable(model, key));
            }
            let length = self.descend(key, depth)?.len();
            (shortest, longest) = (shortest.min(length), longest.max(length));
            row.tied |= place > 0;
        }
        for column in 0..longest {
            self.meter.charge_text(rows.len())?;
            let has_column = |row: u32| self.items(part(row)).len() > column;
            for_each_tie(rows, |mut tie| {
                if column >= shortest {
                    // Keys that have ended come first.
                    rank_and_sort(tie, |row| has_column(row).into());
                    let ended = tie.partition_point(|row| row.rank == (0, 0));
                    tie = &mut tie[ended..];
                }
                self.sort_rows(tie, &|row| self.items(part(row))[column], depth + 1)
            })?;
        }
        Ok(())
    }
}

#[inline]
fn split(rank: u128) -> (u64, u64) {
    ((rank >> 64) as u64, rank as u64)
}

fn rank_and_sort(rows: &mut [Row], rank: impl Fn(u32) -> u128) {
    for row in rows.iter_mut() {
        row.rank = split(rank(row.position));
    }
    sort_by_rank(rows);
}

/// The first position keeps its `tied` flag, which relates it to the row before this slice.
fn sort_by_rank(rows: &mut [Row]) {
    let Some(&Row { tied, .. }) = rows.first() else { return };
    order_by_rank(rows);
    rows[0].tied = tied;
    for place in 1..rows.len() {
        rows[place].tied = rows[place].rank == rows[place - 1].rank;
    }
}

/// Sorting single words is far quicker than sorting rows. So each word holds the leading bits in which the ranks differ,
/// and the row's place. Rows that tie on those bits are sorted again.
fn order_by_rank(rows: &mut [Row]) {
    const FEW_ROWS: usize = 20;
    let rank = |row: &Row| u128::from(row.rank.0) << 64 | u128::from(row.rank.1);
    if rows.len() <= FEW_ROWS {
        return rows.sort_by_key(rank);
    }
    let (least, most) = rows.iter().map(rank).fold((u128::MAX, 0), |(least, most), it| (it.min(least), it.max(most)));
    let Some(highest_bit) = (most - least).checked_ilog2() else { return };
    let place_bits = rows.len().ilog2() + 1;
    let dropped = (highest_bit + 1 + place_bits).saturating_sub(u64::BITS);
    let leading = |row: &Row| ((rank(row) - least) >> dropped) as u64;
    let mut words: Vec<u64> = (0..).zip(&*rows).map(|(place, row)| leading(row) << place_bits | place).collect();
    words.sort_by_key(|word| word >> place_bits);
    let unsorted = rows.to_vec();
    for (row, word) in rows.iter_mut().zip(words) {
        *row = unsorted[(word & ((1 << place_bits) - 1)) as usize];
    }
    if dropped > 0 {
        rows.chunk_by_mut(|row, next| leading(row) == leading(next))
            .filter(|tie| tie.len() > 1)
            .for_each(order_by_rank);
    }
}

fn for_each_tie(rows: &mut [Row], visit: impl FnMut(&mut [Row]) -> Result<()>) -> Result<()> {
    rows.chunk_by_mut(|_, next| next.tied).filter(|tie| tie.len() > 1).try_for_each(visit)
}
