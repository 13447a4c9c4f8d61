//! Follows a read through its pages, and gives all of their rows or an error.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use lsc_vm::wording::{grouped, listed};
use lsc_vm::{CallError, Data, Number, ToolReply};
use url::Url;

use super::address::with_parameter;
use super::{Api, Request};
use crate::arguments::{plain, refused, visit_fields};
use crate::http::route::{Pages, Route};
use crate::live::http::Response;
use crate::live::sizes::too_large;

const MOST_PAGES: usize = 5_000;
/// The usual names of fields that tell of a further page, with only their letters.
const MORE_FLAGS: [&str; 5] = ["hasmore", "hasmorepage", "hasnext", "hasnextpage", "morerecords"];
const NEXT_MARKERS: [&str; 8] =
    ["next", "nextcursor", "nextlink", "nextpage", "nextpagetoken", "nextpageurl", "nextrecordsurl", "odatanextlink"];

pub(super) fn read_all(api: &Api, mut request: Request<'_>) -> Result<ToolReply, CallError> {
    let route = request.route;
    match &route.pages {
        Some(Pages::Number { parameter, first }) => {
            request.url = with_parameter(&request.url, parameter, &first.to_string())
        }
        Some(Pages::Offset { parameter }) => request.url = with_parameter(&request.url, parameter, "0"),
        _ => {}
    }
    let (mut rows, mut fetched) = (Vec::new(), 0);
    let (hasher, mut seen) = (RandomState::new(), HashSet::new());
    for count in 1..=MOST_PAGES {
        let response = api.read(&request)?;
        fetched += response.body.len() as u64;
        if fetched > api.http.sizes.reply() {
            return refused(too_large("its pages together are", api.http.sizes.reply()));
        }
        let linked = next_link(&response);
        let reply = match api.content(response)? {
            whole if count == 1 && route.rows.is_none() && route.pages.is_none() && linked.is_none() => {
                return Ok(whole);
            }
            ToolReply::Data(json) => json.to_data().or_else(|error| refused(error.to_string()))?,
            _ => return refused(format!("its page {count} is not JSON")),
        };
        let page = rows_in(&reply, route.rows.as_deref().unwrap_or_default())?;
        if !page.is_empty() && !seen.insert(hasher.hash_one(page)) {
            return refused(format!("its page {count} repeats an earlier one; check the tool's pages in lsc.toml"));
        }
        rows.extend_from_slice(page);

        let with = |parameter, value: String| Some(with_parameter(&request.url, parameter, &value));
        let next = match &route.pages {
            None => linked.map(|link| follow(&request.url, &link)).transpose()?,
            Some(Pages::Link(path)) => marker(&reply, path).map(|link| follow(&request.url, &link)).transpose()?,
            Some(Pages::Cursor { path, parameter }) => marker(&reply, path).and_then(|cursor| with(parameter, cursor)),
            // A short page proves nothing, since a service may cap the size that was asked for.
            Some(Pages::Last { .. } | Pages::Number { .. } | Pages::Offset { .. }) if page.is_empty() => None,
            Some(Pages::Last { path, parameter }) => match page.last().and_then(|row| marker(row, path)) {
                Some(cursor) => with(parameter, cursor),
                None => return refused(format!("the last row of its page {count} has no {path} to go on from")),
            },
            Some(Pages::Number { parameter, first }) => with(parameter, (usize::from(*first) + count).to_string()),
            Some(Pages::Offset { parameter }) => with(parameter, rows.len().to_string()),
        };
        match next {
            Some(next) if next != request.url || !page.is_empty() => request.url = next,
            _ if let Some(sign) = sign_of_more(&reply, route).filter(|_| !page.is_empty()) => {
                return refused(format!(
                    "its page {count} says with {sign} that more rows follow; set the tool's pages in lsc.toml to reach them"
                ));
            }
            _ => return Ok(ToolReply::Data(Data::List(rows).to_json())),
        }
    }
    refused(format!("it has more than {} pages; ask for less, or for larger pages", grouped(MOST_PAGES)))
}

fn marker(holder: &Data, path: &str) -> Option<String> {
    let found = find(holder, path).filter(|found| !matches!(found, Data::None | Data::Bool(false)));
    found.map(plain).filter(|text| !text.is_empty())
}

/// The field beside the rows by which a reply that was taken for the last page says that it is not.
fn sign_of_more(reply: &Data, route: &Route) -> Option<String> {
    let (mut sign, mut is_denied) = (None, false);
    let rows = route.rows.as_deref().unwrap_or_default();
    // A marker that is there, and empty, outranks any other.
    let has_ended =
        matches!(&route.pages, Some(Pages::Link(path) | Pages::Cursor { path, .. }) if find(reply, path).is_some());
    visit_fields(reply, "", &mut |path, name, value| {
        if path.contains('[') || path.strip_prefix(rows).is_some_and(|rest| rest.starts_with('.')) {
            return;
        }
        let name = name.to_lowercase().replace(|sign: char| !sign.is_ascii_alphabetic(), "");
        let leads_on = NEXT_MARKERS.contains(&name.as_str()) && !has_ended;
        match value {
            Data::Bool(false) if MORE_FLAGS.contains(&name.as_str()) => is_denied = true,
            Data::Bool(true) if MORE_FLAGS.contains(&name.as_str()) => sign = Some(path.to_owned()),
            Data::Text(text) if leads_on && !text.is_empty() => sign = Some(path.to_owned()),
            Data::Number(number) if leads_on && *number > Number::ZERO => sign = Some(path.to_owned()),
            _ => {}
        }
    });
    sign.filter(|_| !is_denied)
}

/// A key that has dots in it, such as `@odata.nextLink`, comes before the path that it looks like.
fn find<'a>(reply: &'a Data, path: &str) -> Option<&'a Data> {
    reply.get(path).or_else(|| path.split('.').filter(|key| !key.is_empty()).try_fold(reply, Data::get))
}

/// Some services give one row without a list around it, and `null` for none.
fn rows_in<'a>(reply: &'a Data, path: &str) -> Result<&'a [Data], CallError> {
    let keys = || listed(reply.fields().map(|(key, _)| key));
    match find(reply, path) {
        Some(Data::List(rows)) => Ok(rows),
        Some(Data::None) => Ok(&[]),
        Some(row @ Data::Dict(_)) if !path.is_empty() => Ok(std::slice::from_ref(row)),
        _ if path.is_empty() => {
            refused(format!("it has pages, so its tool needs rows = \"KEY\" in lsc.toml; the reply has {}", keys()))
        }
        _ => refused(format!("its reply has no list under {path}; it has {}", keys())),
    }
}

/// The token goes with every page, so a link must stay on the same server.
fn follow(current: &Url, link: &str) -> Result<Url, CallError> {
    let Ok(mut next) = current.join(link) else { return refused("the link to its next page is no address") };
    if next.origin() != current.origin() {
        return refused(format!(
            "its next page is at {}, another server, and is not followed",
            next.origin().ascii_serialization()
        ));
    }
    _ = (next.set_username(current.username()), next.set_password(current.password()));
    Ok(next)
}

/// The `rel="next"` of the `Link` headers, as RFC 8288 has it.
fn next_link(response: &Response) -> Option<String> {
    let is_next = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, relations)| {
            name.trim().eq_ignore_ascii_case("rel")
                && relations.split(['"', ' ', ',']).any(|relation| relation.eq_ignore_ascii_case("next"))
        })
    };
    let headers = response.headers.get_all("link").iter().filter_map(|header| header.to_str().ok());
    let mut links = headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(address, _)| address.into())
}
