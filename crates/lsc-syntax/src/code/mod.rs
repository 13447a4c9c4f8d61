//! The stable name of each kind of diagnostic, and its explanation.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Why a kind of diagnostic exists, with two whole scripts to compare.
#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    pub text: &'static str,
    pub wrong: &'static str,
    pub right: &'static str,
}

impl Explanation {
    pub fn markdown(&self) -> String {
        let Self { text, wrong, right } = self;
        format!("{text}\n\nInstead of\n\n```python\n{wrong}\n```\n\nwrite\n\n```python\n{right}\n```\n")
    }
}

/// A warning that a rule of the checker declares in its own file, with the parts of its [`Explanation`].
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lint {
    pub name: &'static str,
    pub text: &'static str,
    pub wrong: &'static str,
    pub right: &'static str,
}

macro_rules! codes {
    ($($code:ident = $name:literal $(as $severity:ident)?, $text:literal, wrong: $wrong:literal, right: $right:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code {
            $(#[doc = $text] $code,)*
            Lint(&'static super::Lint),
        }

        impl Code {
            /// Every code but the lints. `lsc_check::codes` has them all.
            pub const TABLE: &[Code] = &[$(Self::$code,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                    Self::Lint(lint) => lint.name,
                }
            }

            pub fn severity(self) -> crate::Severity {
                match self {
                    $($(Self::$code => crate::Severity::$severity,)?)*
                    Self::Lint(_) => crate::Severity::Warning,
                    _ => crate::Severity::Error,
                }
            }

            pub fn explanation(self) -> super::Explanation {
                let (text, wrong, right) = match self {
                    $(Self::$code => ($text, $wrong, $right),)*
                    Self::Lint(lint) => (lint.text, lint.wrong, lint.right),
                };
                super::Explanation { text, wrong: wrong.trim_start(), right: right.trim_start() }
            }
        }
    };
}

mod table;

pub use table::Code;

impl Code {
    /// Whether `# lsc: allow(…)` may name it.
    pub fn can_be_accepted(self) -> bool {
        self.severity() != crate::Severity::Error && self != Self::InvalidAllow
    }

    /// Whether a run can raise this code. Some mistakes are a warning where the checker can prove them, and a notice
    /// elsewhere.
    pub fn can_be_notice(self) -> bool {
        self.severity() == crate::Severity::Notice
            || matches!(self, Self::UnanchoredPattern | Self::NeverEqual | Self::TextAsItems)
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Only notices are stored, and no lint is a notice.
impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let code = Self::TABLE.iter().copied().find(|code| code.name() == name);
        code.ok_or_else(|| de::Error::custom(format!("no diagnostic is called {name}")))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
