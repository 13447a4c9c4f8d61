//! The address of a call. An argument is escaped, so it can add no segment, parameter or host.

use lsc_vm::wording::quoted;
use lsc_vm::{CallError, Data};
use url::Url;

use crate::arguments::{plain, refused};
use crate::http::route::{Part, Route, Template};
use crate::live::rest::encoded;

/// The path and the query of `base` come first.
pub(super) fn of(base: &Url, route: &Route, arguments: &Data) -> Result<Url, CallError> {
    let mut path = base.path().trim_end_matches('/').to_owned();
    for template in &route.path {
        let segment = filled(template, arguments);
        // No escape keeps these from leading to another path.
        if let Some(name) = template.names().next().filter(|_| ["", ".", ".."].contains(&segment.as_str())) {
            return refused(format!("{name} is part of a path, so it cannot be {}", quoted(&segment)));
        }
        path.extend(["/", &segment]);
    }
    let mut pairs = Vec::from_iter(base.query().map(String::from));
    for (name, template) in &route.query {
        let values = match template.only_name().and_then(|name| arguments.get(name)) {
            Some(Data::None) => Vec::new(),
            // Without the parameter, the service would give every row.
            Some(Data::List(items)) if items.is_empty() => return refused(format!("the list for {name} is empty")),
            Some(Data::List(items)) => items.iter().map(|item| encoded(&plain(item))).collect(),
            _ => vec![filled(template, arguments)],
        };
        pairs.extend(values.iter().map(|value| format!("{name}={value}")));
    }
    let mut url = base.clone();
    url.set_path(&path);
    url.set_query((!pairs.is_empty()).then(|| pairs.join("&")).as_deref());
    Ok(url)
}

/// The same address, with this value for a parameter.
pub(super) fn with_parameter(url: &Url, name: &str, value: &str) -> Url {
    let name = encoded(name);
    let is_other = |pair: &&str| !pair.is_empty() && pair.split('=').next() != Some(&name);
    let kept: String =
        url.query().unwrap_or_default().split('&').filter(is_other).flat_map(|pair| [pair, "&"]).collect();
    let mut url = url.clone();
    url.set_query(Some(&format!("{kept}{name}={}", encoded(value))));
    url
}

fn filled(template: &Template, arguments: &Data) -> String {
    let part = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Argument(name) => arguments.get(name).map(|value| encoded(&plain(value))).unwrap_or_default(),
    };
    template.0.iter().map(part).collect()
}
