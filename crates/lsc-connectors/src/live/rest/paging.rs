//! Hands a query to a run one page at a time.
//!
//! A cursor says how far the query has come, and holds a checksum of its rows so far. So another process can take up
//! the query: it fetches those pages again, and goes on only if they are the same.

use std::collections::VecDeque;
use std::sync::Arc;

use lsc_vm::wording::grouped;
use lsc_vm::{CallError, Data, Page, PageRequest};
use parking_lot::Mutex;

use crate::arguments::refused;

/// The limit for one call of a tool, which is the same as for a `query`.
pub(crate) const MAX_ROWS: usize = 50_000;

/// A query that the run has left is forgotten after so many others.
const MOST_OPEN_QUERIES: usize = 64;

pub(crate) struct Batch {
    pub(crate) rows: Vec<Data>,
    pub(crate) more: bool,
}

/// A query that is under way.
pub(crate) trait PagedQuery: Sized {
    type Api;

    fn begin(api: &mut Self::Api, request: &PageRequest) -> Result<Self, CallError>;

    /// The next rows, with no repeats. The run needs at most `wanted` more.
    fn next(&mut self, api: &mut Self::Api, wanted: usize) -> Result<Batch, CallError>;
}

/// The queries that are under way. Its clones share them, so any of those can fetch the next page.
#[derive(Debug)]
pub(crate) struct Pager<W>(Arc<Mutex<VecDeque<Progress<W>>>>);

#[derive(Debug)]
struct Progress<W> {
    source: W,
    /// The request for the first page.
    query: PageRequest,
    /// How many rows the run asked for at first.
    wanted: usize,
    pages: usize,
    rows: usize,
    checksum: crc32fast::Hasher,
}

impl<W> Clone for Pager<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W: PagedQuery> Pager<W> {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn page(&self, api: &mut W::Api, request: &PageRequest) -> Result<Page, CallError> {
        let mut progress = match (self.take(request), &request.cursor) {
            (_, None) => Progress::begin(api, request.clone())?,
            (Some(progress), Some(_)) => progress,
            (None, Some(cursor)) => Progress::catch_up(api, request, cursor)?,
        };
        let page = progress.advance(api)?;
        if page.next.is_some() {
            let mut open = self.0.lock();
            open.push_front(progress);
            open.truncate(MOST_OPEN_QUERIES);
        }
        Ok(page)
    }

    /// Two queries may differ only in their `limit=`.
    fn take(&self, request: &PageRequest) -> Option<Progress<W>> {
        let mut open = self.0.lock();
        let position =
            open.iter().position(|it| it.leads_to(request) && it.wanted == request.wanted.saturating_add(it.rows))?;
        open.remove(position)
    }
}

impl<W: PagedQuery> Progress<W> {
    fn begin(api: &mut W::Api, query: PageRequest) -> Result<Self, CallError> {
        let (wanted, query) = (query.wanted, PageRequest { wanted: query.rows_to_fetch(), ..query });
        Ok(Self {
            source: W::begin(api, &query)?,
            query,
            wanted,
            pages: 0,
            rows: 0,
            checksum: crc32fast::Hasher::new(),
        })
    }

    fn catch_up(api: &mut W::Api, request: &PageRequest, cursor: &str) -> Result<Self, CallError> {
        let mut counts = cursor.split(' ').map(|count| count.parse::<usize>().unwrap_or(0));
        let (pages, rows) = (counts.next().unwrap_or(0), counts.next().unwrap_or(0));
        let query = PageRequest { wanted: request.wanted.saturating_add(rows), cursor: None, ..request.clone() };
        let mut progress = Self::begin(api, query)?;
        while progress.pages < pages && progress.advance(api)?.next.is_some() {}
        match progress.leads_to(request) {
            true => Ok(progress),
            false => refused("the run was stopped within this query, and its rows have changed since; run it again"),
        }
    }

    fn advance(&mut self, api: &mut W::Api) -> Result<Page, CallError> {
        let wanted = self.query.wanted.saturating_sub(self.rows);
        let Batch { mut rows, more } = self.source.next(api, wanted)?;
        rows.truncate(wanted);
        (self.pages, self.rows) = (self.pages + 1, self.rows + rows.len());
        let rows = Data::List(rows).to_json();
        self.checksum.update(rows.as_str().as_bytes());
        let next = (more && self.rows < self.query.wanted).then(|| self.cursor());
        Ok(Page { rows, next, versions: <_>::default() })
    }

    fn cursor(&self) -> String {
        format!("{} {} {:08x}", self.pages, self.rows, self.checksum.clone().finalize())
    }

    fn leads_to(&self, request: &PageRequest) -> bool {
        let Self { query, .. } = self;
        request.cursor == Some(self.cursor())
            && (&query.object, &query.select, &query.filters) == (&request.object, &request.select, &request.filters)
    }
}

pub(crate) fn too_many_rows() -> CallError {
    CallError::Refused(format!("there are more than {} rows; narrow it with a condition", grouped(MAX_ROWS)))
}
