//! The request that a tool stands for: its method, the places of its arguments, and how its pages follow each other.

use crate::tool_config::{PagesConfig, ToolConfig, is_name};

#[derive(Debug)]
pub(super) struct Route {
    pub(super) method: &'static str,
    pub(super) written: String,
    pub(super) path: Vec<Template>,
    pub(super) query: Vec<(String, Template)>,
    pub(super) body: Body,
    /// The path of the list in a reply.
    pub(super) rows: Option<String>,
    /// With `None`, only a `Link` header leads on.
    pub(super) pages: Option<Pages>,
    pub(super) idempotency_header: Option<String>,
}

/// One segment of a path, or one value of a query.
#[derive(Debug)]
pub(super) struct Template(pub(super) Vec<Part>);

#[derive(Debug)]
pub(super) enum Part {
    /// As it goes into the address.
    Text(String),
    Argument(String),
}

#[derive(Debug)]
pub(super) enum Body {
    None,
    /// The argument `body`, if it is given.
    Argument,
    /// An object of these arguments.
    Fields(Vec<String>),
}

#[derive(Debug)]
pub(super) enum Pages {
    /// The path of the next page's address in a reply.
    Link(String),
    Cursor {
        path: String,
        parameter: String,
    },
    /// The cursor is at this path in the page's last row.
    Last {
        path: String,
        parameter: String,
    },
    Number {
        parameter: String,
        first: u8,
    },
    Offset {
        parameter: String,
    },
}

impl Body {
    pub(super) const ARGUMENT: &str = "body";
}

impl Route {
    /// The error completes "its tool NAME …".
    pub(super) fn of(tool: &ToolConfig) -> Result<Self, String> {
        let methods = [
            ("GET", &tool.get),
            ("POST", &tool.post),
            ("PUT", &tool.put),
            ("PATCH", &tool.patch),
            ("DELETE", &tool.delete),
        ];
        let given: Vec<_> =
            methods.into_iter().filter_map(|(method, target)| Some((method, target.as_ref()?))).collect();
        let ([(method, written)], None, None) = (&given[..], &tool.query, &tool.execute) else {
            return Err("needs one of get, post, put, patch and delete, and no query or execute".into());
        };
        let (path, query) = written.split_once('?').unwrap_or((written, ""));
        let path = path.strip_prefix('/').filter(|_| !written.contains('#'));
        let path = path.ok_or("needs a path that starts with /, and has no #; the connector's url comes before it")?;
        let pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) if !name.contains('{') => Ok((name.into(), Template::parse(value)?)),
            _ => Err("needs a query like ?date={day}&status=open".to_owned()),
        };
        let body = match (*method, &tool.body) {
            ("GET", Some(_)) => return Err("is a get, which has no body".into()),
            ("GET", None) => Body::None,
            (_, Some(names)) if !names.iter().all(|name| is_name(name)) => {
                return Err("has a body that is no list of names".into());
            }
            (_, Some(names)) => Body::Fields(names.clone()),
            (_, None) => Body::Argument,
        };
        if tool.certainly_writes() && tool.pages.is_some() {
            return Err("is a write, which has no pages".into());
        }
        Ok(Self {
            method,
            written: (*written).clone(),
            path: path.split('/').map(Template::parse).collect::<Result<_, _>>()?,
            query: query.split('&').filter(|pair| !pair.is_empty()).map(pair).collect::<Result<_, _>>()?,
            body,
            rows: tool.rows.clone(),
            pages: tool.pages.clone().map(Pages::of).transpose()?,
            idempotency_header: tool.idempotency_header.clone(),
        })
    }
}

impl Template {
    fn parse(mut text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once('{') {
            if before.ends_with('$') {
                return Err("has ${…}; put a key in the connector's url, token or headers".into());
            }
            let named = rest.split_once('}').filter(|(name, _)| is_name(name));
            let (name, after) =
                named.ok_or("has a { that starts no argument such as {day}; write the sign itself as %7B")?;
            parts.extend((!before.is_empty()).then(|| Part::Text(before.into())));
            parts.push(Part::Argument(name.into()));
            text = after;
        }
        parts.extend((!text.is_empty()).then(|| Part::Text(text.into())));
        Ok(Self(parts))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Argument(name) = part { Some(name.as_str()) } else { None })
    }

    /// The argument that is all of it.
    pub(super) fn only_name(&self) -> Option<&str> {
        self.names().next().filter(|_| self.0.len() == 1)
    }
}

impl Pages {
    fn of(config: PagesConfig) -> Result<Self, String> {
        let PagesConfig { link, cursor, last, parameter, number, first, offset } = config;
        match (link, cursor, last, parameter, number, first, offset) {
            (Some(path), None, None, None, None, None, None) => Ok(Self::Link(path)),
            (None, Some(path), None, Some(parameter), None, None, None) => Ok(Self::Cursor { path, parameter }),
            (None, None, Some(path), Some(parameter), None, None, None) => Ok(Self::Last { path, parameter }),
            (None, None, None, None, Some(parameter), first, None) => {
                Ok(Self::Number { parameter, first: first.unwrap_or(1) })
            }
            (None, None, None, None, None, None, Some(parameter)) => Ok(Self::Offset { parameter }),
            _ => Err("needs pages with one of: link; cursor and parameter; last and parameter; number; offset".into()),
        }
    }
}
