//! The tools that an agent's scripts have: asking the connectors for them, and searching them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use logicscript::engine::vm::Catalog;
use logicscript::engine::vm::catalog::{Connector, Tool};
use logicscript::engine::{EngineError, Services};
use lsc_assist::tools::{Listing, listings, overview, ranked};
use lsc_stdlib::wording::{counted, listed, shortened};
use parking_lot::Mutex;
use rmcp::model::CallToolResult;
use serde_json::json;

use crate::guard::Guard;
use crate::outcome::answer;
use crate::service::{Project, Service};

/// How long a search or a check may use a server's cached list of tools. A run always fetches the list again.
const FRESH_FOR: Duration = Duration::from_secs(300);
const MOST_FOUND: usize = 10;
const ROOM_FOR_ALL: usize = 12_000;
const LONGEST_QUERY: usize = 500;

type CachedTools = (Instant, Option<Arc<[Tool]>>);

/// The cache's key is the connector's settings and the `[mcp]` table, so a change to either fetches the list again.
pub(crate) type Toolbox = Mutex<BTreeMap<String, CachedTools>>;

impl Service {
    /// The catalog in scope, with the present tools of the `wanted` connectors, and a notice for each that fails.
    pub(crate) fn catalog(&self, project: &Project, wanted: impl Fn(&Connector) -> bool) -> (Catalog, Vec<String>) {
        let mut catalog = project.files.catalog();
        project.scope.narrow(&mut catalog);
        let logicscript::engine::project::Project { config, fixtures } = &project.files;
        let is_server =
            |name: &str| fixtures.is_none() && config.connectors.get(name).is_some_and(|own| own.lists_its_tools());
        let asked = catalog.connectors.iter_mut().filter(|connector| wanted(connector) && is_server(&connector.name));
        let notices = thread::scope(|threads| {
            let asking: Vec<_> = asked.map(|connector| threads.spawn(|| self.refresh(project, connector))).collect();
            asking.into_iter().filter_map(|thread| thread.join().ok()?.err()).collect()
        });
        project.scope.narrow(&mut catalog);
        (catalog, notices)
    }

    fn refresh(&self, project: &Project, connector: &mut Connector) -> Result<(), String> {
        let (config, name) = (&project.files.config, connector.name.clone());
        let key = format!("{name} {:?} {:?}", config.connectors.get(&name), config.mcp.hide);
        let known = self.toolbox.lock().get(&key).filter(|(at, _)| at.elapsed() < FRESH_FOR).cloned();
        if let Some((_, tools)) = known {
            connector.tools = tools;
            return Ok(());
        }
        let started =
            Guard::new(self.setup.engine.live_host(config), project.scope.clone(), self.setup.log).start(&name);
        // The connector failed to start, so a script can call none of its tools, whatever the lock says.
        connector.tools = None;
        connector.tools = started
            .map_err(|error| match error {
                EngineError::Setup(error) => {
                    format!("Scripts cannot use the connector {name} now: {}", error.problem())
                }
                error => error.to_string(),
            })?
            .connector
            .tools;
        self.toolbox.lock().insert(key, (Instant::now(), connector.tools.clone()));
        Ok(())
    }

    pub(crate) fn search(&self, project: &Project, query: &str) -> CallToolResult {
        let (catalog, notices) = self.catalog(project, |_| true);
        let all = listings(&catalog, |connector| project.scope.may_query(&connector.name));
        let fitting = ranked(all.clone(), &shortened(query, LONGEST_QUERY)).into_iter().filter(|(score, _)| *score > 0);
        let fitting: Vec<Listing> = fitting.map(|(_, listing)| listing).collect();
        let (found, more) = fitting.split_at(fitting.len().min(MOST_FOUND));

        let mut text = match (found, all.len()) {
            (_, 0) => "Scripts have no connector tools here.\n".into(),
            ([], count) => {
                let lead = if query.trim().is_empty() { "" } else { "No tool fits those words. " };
                format!("{lead}Scripts have {}:\n\n{}", counted(count, "tool"), overview(&all, ROOM_FOR_ALL))
            }
            _ => found.iter().map(Listing::to_string).collect(),
        };
        if !more.is_empty() {
            let names = more.iter().map(|listing| listing.call.split(['(', ',']).find(|part| part.contains('.')));
            text += &format!("\nThese fit less well: {}.\n", listed(names.flatten()));
        }
        text.extend(notices.iter().map(|notice| format!("\n{notice}\n")));
        // A client may show its model only the structured data, so the data repeats what the text says.
        let overview = found.is_empty().then(|| text.clone());
        answer(text, json!({"tools": found, "more": more.len(), "overview": overview, "notices": notices}), false)
    }
}
