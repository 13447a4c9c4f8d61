//! The `SELECT` statements of both services.

use std::cmp::Ordering;
use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use lsc_vm::Number;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Bare(String),
    Quoted(String),
}

#[derive(Debug)]
pub(super) struct Condition {
    pub(super) field: String,
    pub(super) op: String,
    pub(super) values: Vec<Token>,
}

#[derive(Debug)]
pub(super) struct Statement {
    pub(super) fields: Vec<String>,
    pub(super) from: String,
    pub(super) conditions: Vec<Condition>,
    /// Conditions in brackets, which only Salesforce has. Each is alternatives, and each of those is joined by `AND`.
    pub(super) groups: Vec<Vec<Vec<Condition>>>,
    /// Such as `LIMIT`, with the word after it.
    pub(super) options: BTreeMap<String, String>,
}

struct Tokens(VecDeque<Token>);

impl Statement {
    /// `escapes` has each character that may follow a backslash, with what it then means.
    pub(super) fn parse(text: &str, escapes: &[(char, char)]) -> Option<Self> {
        let mut tokens = Tokens::read(text, escapes)?;
        tokens.take("SELECT")?;
        let mut fields = vec![tokens.bare()?];
        if tokens.take("(").is_some() {
            tokens.take("*").and(tokens.take(")"))?;
        }
        while tokens.take(",").is_some() {
            fields.push(tokens.bare()?);
        }
        tokens.take("FROM")?;
        let (from, mut conditions, mut options) = (tokens.bare()?, Vec::new(), BTreeMap::new());
        let mut groups = Vec::new();
        while tokens.take(if conditions.is_empty() && groups.is_empty() { "WHERE" } else { "AND" }).is_some() {
            match tokens.0.front() {
                Some(Token::Bare(word)) if word == "(" => {
                    groups.push(tokens.bracketed("OR", |tokens| tokens.bracketed("AND", Tokens::condition))?)
                }
                _ => conditions.push(tokens.condition()?),
            }
        }
        while !tokens.0.is_empty() {
            options.insert(tokens.bare()?.to_uppercase(), tokens.bare()?);
        }
        Some(Self { fields, from, conditions, groups, options })
    }

    pub(super) fn matches(&self, row: &Value) -> bool {
        let all_hold = |conditions: &Vec<Condition>| conditions.iter().all(|condition| condition.holds(row));
        all_hold(&self.conditions) && self.groups.iter().all(|alternatives| alternatives.iter().any(all_hold))
    }
}

impl Tokens {
    fn read(text: &str, escapes: &[(char, char)]) -> Option<Self> {
        let (mut tokens, mut characters) = (VecDeque::new(), text.chars().peekable());
        while let Some(first) = characters.next() {
            let mut text = String::new();
            match first {
                ' ' => {}
                '(' | ')' | ',' => tokens.push_back(Token::Bare(first.into())),
                '\'' => loop {
                    match characters.next().filter(|character| *character != '\n')? {
                        '\'' => break tokens.push_back(Token::Quoted(text)),
                        '\\' => text.push(characters.next().and_then(|c| escapes.iter().find(|pair| pair.0 == c))?.1),
                        other => text.push(other),
                    }
                },
                _ => {
                    text.push(first);
                    text.extend(std::iter::from_fn(|| characters.next_if(|next| !" (),'".contains(*next))));
                    tokens.push_back(Token::Bare(text));
                }
            }
        }
        Some(Self(tokens))
    }

    fn take(&mut self, wanted: &str) -> Option<Token> {
        self.0.pop_front_if(|token| matches!(token, Token::Bare(word) if word.eq_ignore_ascii_case(wanted)))
    }

    fn bare(&mut self) -> Option<String> {
        if let Token::Bare(word) = self.0.pop_front()? { Some(word) } else { None }
    }

    fn bracketed<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.take(if items.is_empty() { "(" } else { separator }).is_some() {
            items.push(item(self)?);
        }
        self.take(")").map(|_| items)
    }

    fn condition(&mut self) -> Option<Condition> {
        let field = self.bare()?;
        let op = self.bare().filter(|op| ["=", "!=", "<", "<=", ">", ">=", "IN"].contains(&op.as_str()))?;
        let values =
            if op == "IN" { self.bracketed(",", |tokens| tokens.0.pop_front())? } else { vec![self.0.pop_front()?] };
        Some(Condition { field, op, values })
    }
}

impl Token {
    pub(super) fn text(&self) -> &str {
        let (Self::Bare(text) | Self::Quoted(text)) = self;
        text
    }
}

impl Condition {
    fn holds(&self, row: &Value) -> bool {
        let found = self.field.split('.').fold(row, |record, name| &record[name]);
        let found = found.get("value").unwrap_or(found);
        let order = |wanted: &Token| match (found, wanted.text()) {
            (Value::String(found), wanted) => Some(match (found.parse::<Timestamp>(), wanted.parse::<Timestamp>()) {
                (Ok(found), Ok(wanted)) => found.cmp(&wanted),
                _ => found.to_lowercase().cmp(&wanted.to_lowercase()),
            }),
            (Value::Number(found), wanted) => {
                Some(Number::parse(found.to_string()).ok()?.cmp(&Number::parse(wanted).ok()?))
            }
            (found, wanted) => (found.to_string().as_str() == wanted).then_some(Ordering::Equal),
        };
        self.values.iter().map(order).any(|order| match self.op.as_str() {
            "!=" => order != Some(Ordering::Equal),
            "<" => order.is_some_and(Ordering::is_lt),
            "<=" => order.is_some_and(Ordering::is_le),
            ">" => order.is_some_and(Ordering::is_gt),
            ">=" => order.is_some_and(Ordering::is_ge),
            _ => order == Some(Ordering::Equal),
        })
    }
}
