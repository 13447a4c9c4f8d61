//! The gates of a run that goes on after a pause. They can only close.

use lsc_check::Catalog;
use lsc_check::catalog::{ClosedGate, Connector, Tool};

use crate::call::ToolCall;
use crate::run::Run;

impl Run {
    /// Applies the gates as they are now, and says whether any has closed. A connector that is gone is closed, and so
    /// is a connector whose read tool has become a write.
    pub fn close_gates(&mut self, allow_updates: bool, current: &Catalog) -> bool {
        let mut closed = self.settings.allow_updates && !allow_updates;
        self.settings.allow_updates &= allow_updates;
        for connector in &mut self.catalog.connectors {
            let now = current.connectors.iter().find(|now| now.name == connector.name);
            let before = (connector.allow_updates, connector.read_only);
            connector.allow_updates &= now.is_some_and(|now| now.allow_updates);
            connector.read_only |= now.is_some_and(|now| now.read_only);
            closed |= before != (connector.allow_updates, connector.read_only);
            closed |= now.is_some_and(|now| drop_former_reads(connector, now));
        }
        closed
    }

    /// The script's connectors, with their gates as they are now.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The gates that would refuse this write now.
    pub fn gates_closed_to(&self, call: &ToolCall) -> impl Iterator<Item = ClosedGate> + use<> {
        let connector = self.catalog.connectors.iter().find(|connector| connector.name == call.connector);
        connector.map(|connector| connector.closed_gates(self.settings.allow_updates)).into_iter().flatten()
    }
}

fn drop_former_reads(connector: &mut Connector, now: &Connector) -> bool {
    let tools = connector.tools.clone().unwrap_or_default();
    let writes_now = |tool: &Tool| now.tool(&tool.name).is_some() && !now.only_reads(&tool.name);
    let changed = tools.iter().any(|tool| connector.only_reads(&tool.name) && writes_now(tool));
    if changed {
        let marked = |tool: &Tool| Tool { read: connector.only_reads(&tool.name) && !writes_now(tool), ..tool.clone() };
        connector.tools = Some(tools.iter().map(marked).collect());
        connector.reads.clear();
        // Nobody confirmed or approved this write when the run started.
        connector.allow_updates = false;
    }
    changed
}
