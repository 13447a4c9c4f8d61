//! `query`: checks its values, then fetches page after page. It gives every row or fails, never a part.

use lsc_check::step::{Condition, Failure, Query};
use lsc_stdlib::wording::grouped;
use lsc_stdlib::{CompareOp, Data, Fault, Finding, JsonError, Value};

use super::{Pending, Progress, StepRunner, Stepped};
use crate::call::{Filter, Page, PageRequest};
use crate::error::Problem;
use crate::journal::Entry;

impl StepRunner<'_> {
    pub(super) fn begin_query(&mut self, query: &Query) -> Stepped {
        self.heap().take_met_taint();
        let connector = self.find_connector(&query.connector)?;
        if !connector.takes_queries() {
            let fault = Fault::mistake(format!("query does not work with {}.", connector.name));
            return Err(fault.with_help("Call one of its tools instead.").into());
        }
        let request = PageRequest {
            connector: connector.name.clone(),
            object: query.object.clone(),
            select: self.given(query.select).map(|select| self.selected(select)).transpose()?,
            filters: query.conditions.iter().map(|condition| self.filter(condition)).collect::<Result<_, _>>()?,
            // Asking for one row beyond the limit shows whether there are too many.
            wanted: self.limit(query)?.unwrap_or(self.run.settings.limits.most_query_rows() + 1),
            cursor: None,
        };
        let machine = &self.run.machine;
        let tainted = machine.heap.take_met_taint()
            || self.site.operands.iter().any(|operand| machine.heap.taint_of(machine[*operand]));
        self.run.machine.scratch = self.heap().empty_list().tainted_if(tainted);
        self.fetch(request)
    }

    fn fetch(&mut self, request: PageRequest) -> Stepped {
        if request.wanted == 0 {
            return Ok(Progress::Done(self.run.machine.scratch));
        }
        // The journal has a copy of the request for each page.
        let values = request
            .filters
            .iter()
            .flat_map(|filter| filter.value.as_items().unwrap_or(std::slice::from_ref(&filter.value)));
        let texts = values
            .map(|value| value.as_text().unwrap_or_default())
            .chain(request.select.iter().flatten().map(String::as_str));
        let bytes = texts.map(|text| size_of::<Data>() + text.len()).sum();
        self.heap().reserve(bytes)?;
        self.heap().hold(bytes);
        self.wait(Entry::Page(request.clone()), Pending::Page(request))
    }

    pub(super) fn add_page(&mut self, query: &Query, mut request: PageRequest, page: &Page) -> Stepped {
        self.count_fetched(page.rows.as_str().len())?;
        self.keep_versions(&request.connector, &page.versions);
        let rows = match self.heap().read_json(page.rows.as_str()) {
            Ok(rows) if rows.is_list() => rows,
            Err(JsonError::Limit(fault)) => return Err(fault.into()),
            unreadable => {
                let cause = unreadable.map_or_else(|error| error.to_string(), |_| "it is not a list".into());
                return Err(Problem::step(
                    Failure::ConnectorError,
                    format!("A page of {} cannot be read: {cause}.", request.object),
                ));
            }
        };
        let (all, has_more) = (self.run.machine.scratch, self.heap().items(rows).len() > request.wanted);
        for row in self.heap().read_items(rows).take(request.wanted).collect::<Vec<_>>() {
            self.heap().push(all, row)?;
            request.wanted -= 1;
        }
        let most = self.run.settings.limits.most_query_rows();
        if self.heap().items(all).len() > most && self.limit(query)?.is_none() {
            return Err(Fault::limit(format!("This query has more than {} rows.", grouped(most)))
                .with_help(
                    "Narrow it with where=, say how many you want with limit=, or start again with a higher limit scale.",
                )
                .into());
        }
        if request.wanted == 0 && (has_more || page.next.is_some()) {
            let limit = self.heap().items(all).len();
            self.run.observe(Finding::CutQuery { limit, is_certain: has_more });
        }
        match &page.next {
            Some(next) => self.fetch(PageRequest { cursor: Some(next.clone()), ..request }),
            None => Ok(Progress::Done(all)),
        }
    }

    fn limit(&self, query: &Query) -> Result<Option<usize>, Fault> {
        let Some(limit) = self.given(query.limit) else { return Ok(None) };
        let most = self.run.settings.limits.most_query_rows();
        let rows = limit.as_whole().and_then(|rows| usize::try_from(rows).ok()).filter(|rows| *rows <= most);
        let (most, found) = (grouped(most), self.run.machine.heap.describe(limit));
        rows.map(Some)
            .ok_or_else(|| Fault::mistake(format!("limit= must be a whole number up to {most}, not {found}.")))
    }

    /// A name goes into the query as it is, so it must be nothing but a name.
    fn selected(&self, select: Value) -> Result<Vec<String>, Fault> {
        let heap = &self.run.machine.heap;
        let is_name = |name: &&str| {
            name.split('.')
                .all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
        };
        let data = heap.export(select)?;
        let items = data.as_items().filter(|items| !items.is_empty());
        let names =
            items.and_then(|items| items.iter().map(|item| item.as_text().filter(is_name).map(String::from)).collect());
        names.ok_or_else(|| {
            Fault::mistake(format!("select= must be a list of field names, not {}.", heap.preview(select)))
        })
    }

    fn filter(&self, Condition { field, op, value, .. }: &Condition) -> Result<Filter, Fault> {
        let (heap, given) = (&self.run.machine.heap, self.operand(*value));
        let unfit = |help: &str| {
            Fault::mistake(format!("A query cannot test {field} {op} {}.", heap.preview(given))).with_help(help)
        };
        let is_plain = |data: &Data| !matches!(data, Data::List(_) | Data::Tuple(_) | Data::Dict(_));
        let value = heap.export(given)?;
        match (op, value.as_items()) {
            (CompareOp::In, Some([])) => {
                Err(unfit("`in` needs at least one item. Skip the query when the list is empty."))
            }
            (CompareOp::In, Some(items)) if items.iter().all(is_plain) => Ok(()),
            (CompareOp::In, _) => Err(unfit("`in` takes a list of texts or numbers.")),
            _ if !is_plain(&value) => {
                Err(unfit("Compare the field with one text or number. For a reference, that is its .value."))
            }
            (CompareOp::Equal | CompareOp::NotEqual, _) => Ok(()),
            _ if given.is_none() => Err(unfit("A value is missing. Test for None before the query.")),
            _ => Ok(()),
        }?;
        Ok(Filter { field: field.clone(), op: *op, value })
    }
}
