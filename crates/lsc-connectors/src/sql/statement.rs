//! Finds the `:name` parameters of a statement, outside its strings, quoted names and comments.

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub(super) writes: bool,
    /// Without comments, and without a final semicolon.
    pub(super) pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Sql(String),
    Value {
        name: String,
        /// Whether it stands beside `<`, `>` or `between`.
        is_ordered: bool,
    },
    /// All of `in (:name)` or `not in (:name)`.
    List {
        name: String,
        is_negated: bool,
    },
}

impl Statement {
    /// The error completes "its tool NAME …".
    pub(super) fn parse(text: &str, writes: bool) -> Result<Self, String> {
        let (mut pieces, mut sql, mut rest) = (Vec::new(), String::new(), text);
        while !rest.is_empty() {
            let (token, after) =
                rest.split_at(token_length(rest).ok_or("has a quote or a comment that is never closed")?);
            rest = after;
            match token.as_bytes() {
                [b'-', b'-', ..] | [b'/', b'*', ..] => sql.push(' '),
                [b'$', b'0'..=b'9', ..] => return Err(format!("has {token}; give each parameter a name, as in :day")),
                [b'$', b'{', ..] => {
                    return Err("has ${…}; a statement takes values only as parameters, such as :day".into());
                }
                [b':', next, ..] if *next != b':' => {
                    let name = token[1..].to_owned();
                    let piece = match rest.trim_start().strip_prefix(')').zip(before_list(&sql)) {
                        Some((after, (kept, is_negated))) => {
                            sql.truncate(kept);
                            rest = after;
                            Piece::List { name, is_negated }
                        }
                        None => Piece::Value { is_ordered: is_ordered(&pieces, &sql, rest), name },
                    };
                    pieces.extend([Piece::Sql(std::mem::take(&mut sql)), piece]);
                }
                _ => sql.push_str(token),
            }
        }
        let end = sql.trim_end_matches(|sign: char| sign == ';' || sign.is_whitespace());
        if end.is_empty() && pieces.is_empty() {
            return Err("has no statement".into());
        }
        pieces.push(Piece::Sql(end.into()));
        Ok(Self { writes, pieces })
    }

    /// Each once, in the order in which they first occur.
    pub(super) fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for piece in &self.pieces {
            if let Piece::Value { name, .. } | Piece::List { name, .. } = piece
                && !names.contains(&name.as_str())
            {
                names.push(name);
            }
        }
        names
    }

    /// Whether it makes a table or the like.
    pub(super) fn creates(&self) -> bool {
        self.starts_with("create")
    }

    pub(super) fn changes_schema(&self) -> bool {
        ["create", "alter", "drop"].iter().any(|verb| self.starts_with(verb))
    }

    /// Whether it may leave something that only its own connection sees, such as a setting or a temporary table.
    pub(super) fn may_change_session(&self) -> bool {
        let is_sign = |word: &str| ["temp", "temporary", "pg_temp", "set_config"].contains(&&*word.to_lowercase());
        let has_sign =
            |piece: &Piece| matches!(piece, Piece::Sql(sql) if sql.split(|sign| !is_word_part(sign)).any(is_sign));
        self.writes
            && (["set", "call", "do"].iter().any(|verb| self.starts_with(verb)) || self.pieces.iter().any(has_sign))
    }

    fn starts_with(&self, verb: &str) -> bool {
        let Some(Piece::Sql(start)) = self.pieces.first() else { return false };
        start.split_whitespace().next().is_some_and(|first| first.eq_ignore_ascii_case(verb))
    }
}

fn is_word_part(sign: char) -> bool {
    sign.is_alphanumeric() || sign == '_'
}

/// `None` for a quote or a comment with no end. A doubled quote is read as two strings, which comes to the same.
fn token_length(text: &str) -> Option<usize> {
    let word_end = |from: usize| text[from..].find(|sign| !is_word_part(sign)).map_or(text.len(), |end| from + end);
    let closed_by = |from: usize, end: &str| text[from..].find(end).map(|at| from + at + end.len());
    match text.as_bytes() {
        [b'\'' | b'"' | b'`', ..] => closed_by(1, &text[..1]),
        [b'-', b'-', ..] => closed_by(2, "\n").or(Some(text.len())),
        [b'/', b'*', ..] => closed_by(2, "*/"),
        // In PostgreSQL's E'…', a backslash escapes a quote.
        [b'e' | b'E', b'\'', rest @ ..] => {
            let mut is_escaped = false;
            let is_end = |byte: &u8| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = *byte == b'\\';
                    *byte == b'\''
                }
            };
            rest.iter().position(is_end).map(|at| at + 3)
        }
        [b':', b':', ..] | [b'$', b'{', ..] => Some(2),
        [b':', ..] if text[1..].starts_with(|first: char| first.is_alphabetic() || first == '_') => Some(word_end(1)),
        [b'$', b'0'..=b'9', ..] => Some(word_end(1)),
        // PostgreSQL's $tag$…$tag$.
        [b'$', ..] if text[word_end(1)..].starts_with('$') => closed_by(word_end(1) + 1, &text[..=word_end(1)]),
        _ => Some(word_end(0).max(text.chars().next()?.len_utf8())),
    }
}

/// `text` without its last word, if that is `word`.
fn without_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let start = text.trim_end().trim_end_matches(is_word_part);
    text.trim_end()[start.len()..].eq_ignore_ascii_case(word).then_some(start)
}

/// For SQL that ends in `in (` or `not in (`: the length of what comes before, and whether it has the `not`.
fn before_list(sql: &str) -> Option<(usize, bool)> {
    let start = without_word(sql.trim_end().strip_suffix('(')?, "in")?;
    Some(without_word(start, "not").map_or((start.len(), false), |start| (start.len(), true)))
}

fn is_ordered(earlier: &[Piece], before: &str, after: &str) -> bool {
    let follows_bound = matches!(earlier.last(), Some(Piece::Value { is_ordered: true, .. }));
    before.trim_end().trim_end_matches('=').ends_with(['<', '>']) && !before.trim_end().ends_with("<>")
        || after.trim_start().starts_with(['<', '>']) && !after.trim_start().starts_with("<>")
        || without_word(before, "between").is_some()
        || follows_bound && before.trim().eq_ignore_ascii_case("and")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(text: &str) -> String {
        let piece = |piece| match piece {
            Piece::Sql(sql) => sql,
            Piece::Value { name, is_ordered } => format!("[{name}{}]", if is_ordered { " ordered" } else { "" }),
            Piece::List { name, is_negated } => format!("[{} {name}]", if is_negated { "none of" } else { "any of" }),
        };
        Statement::parse(text, false)
            .map_or_else(|problem| problem, |parsed| parsed.pieces.into_iter().map(piece).collect())
    }

    #[test]
    fn parameters_are_found_only_in_code() {
        for (text, expected) in [
            ("select :a, ':b', 'it''s :c', \":d\", `:e`; ", "select [a], ':b', 'it''s :c', \":d\", `:e`"),
            ("select :día::date -- :b\n/* :c */; -- end", "select [día]::date"),
            (r"select E'\' :a\\', $$ :b $$, $x$ $$ :c $x$, :d", r"select E'\' :a\\', $$ :b $$, $x$ $$ :c $x$, [d]"),
            (r"select date'\', a[1:2], :b", r"select date'\', a[1:2], [b]"),
            ("a IN ( :ids ) and b not\nin(:x) or min(:y)", "a [any of ids] and b [none of x] or min([y])"),
            ("a in (:x, :y)", "a in ([x], [y])"),
            (
                "a >= :x and b between :y and :z and c <> :w",
                "a >= [x ordered] and b between [y ordered] and [z ordered] and c <> [w]",
            ),
            ("select 'a", "has a quote or a comment that is never closed"),
            ("select $1", "has $1; give each parameter a name, as in :day"),
            (" ; -- nothing", "has no statement"),
        ] {
            assert_eq!(outline(text), expected);
        }
    }
}
